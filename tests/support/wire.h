/* Protobuf bytes, written as text:
 *
 *   1:-5  2:d0.5  3:f0.5   a varint, a double and a float, each after its field number
 *   4:'text'  5:{...}      bytes, and a message
 *   <ff00>                 raw bytes
 *   [...]                  a record of an event file, with its length and checksums
 *   ^                      notes the offset in `marks`
 */
#pragma once

#include "testing.h"

struct wire {
    struct buffer bytes;
    uint64_t marks[16];
    size_t mark_count;
};

/* It lasts until the test ends. */
struct wire *wire_of(const char *pattern, ...) PRINTF_LIKE(1, 2);

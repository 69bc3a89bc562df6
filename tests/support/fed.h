/* Feeds a format's reader without the loader, and spells out what it made. */
#pragma once

#include "testing.h"

#include <proftop/formats/format.h>

#define assert_atom_is(atom, text) assert_string_equal(atom_text(atom), text)

/* Single quotes become double ones, and each ~ a NUL. */
const struct buffer *fed_text(const char *text);
bool fed_sniff(const struct format *format, const char *path, const struct buffer *bytes);

/* Readers last until the test ends. */
struct reader *fed_start(const struct format *format, const char *path);
void fed_bytes(const struct format *format, struct reader *reader, const char *bytes,
               size_t length);
/* To the end. Feeding the bytes one by one must give the same. */
struct reader *fed_file(const struct format *format, const char *path, const struct buffer *bytes);

/* A line each: "TRACK: NAME FROM..TO". */
const char *fed_slices(const struct draft *draft);
/* A line for each counter: "NAME[UNIT] TIME=VALUE ...", with times counted in `unit_ns`. */
const char *fed_readings(const struct draft *draft, int64_t unit_ns);
const char *fed_warnings(const struct reader *reader);
/* The only warning, which also makes the file partial. */
#define assert_only_loss(reader, message, offset, count) \
    fed_check_loss(reader, (struct warning){NO_ATOM, atom_from(message), offset, count})
void fed_check_loss(const struct reader *reader, struct warning wanted);
/* A line each, "KEY=VALUE", for the event at `offset`; or else the error. */
const char *fed_arguments(const struct format *format, const struct reader *reader,
                          const struct buffer *bytes, uint64_t offset);

struct fed_stream {
    struct stream stream;
    const char *at, *end;
    size_t most_wanted;
};

struct fed_stream fed_stream_at(const struct buffer *bytes, size_t offset);

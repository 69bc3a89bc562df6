/* What json_scan.h needs, with no vector instructions. */
#pragma once

#define SCANNING
#define VECTOR_BYTES 1U

typedef signed char byte_vector;

static inline unsigned first_match(int matched)
{
    return !matched;
}

#include "event_fields.h"

#if defined(__x86_64__)
#include <emmintrin.h>

#define SCANNING
#define VECTOR_BYTES 16U

typedef signed char byte_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline unsigned first_match(byte_vector matches)
{
    return (unsigned)__builtin_ctz((unsigned)_mm_movemask_epi8((__m128i)matches) |
                                   1U << VECTOR_BYTES);
}

#include "event_scan.h"

const struct scanner sse2_scanner = {"SSE2", scan_event};
#endif

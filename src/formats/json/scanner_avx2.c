#include "event_fields.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define SCANNING __attribute__((target("avx2,bmi")))
#define VECTOR_BYTES 32U

typedef signed char byte_vector __attribute__((vector_size(VECTOR_BYTES)));

static inline SCANNING unsigned first_match(byte_vector matches)
{
    return _tzcnt_u32((unsigned)_mm256_movemask_epi8((__m256i)matches));
}

#include "event_scan.h"

const struct scanner avx2_scanner = {"AVX2", scan_event};
#endif

#include "event_fields.h"

#if defined(__AARCH64EL__)
#include <arm_neon.h>

#define SCANNING
#define VECTOR_BYTES 16U

typedef signed char byte_vector __attribute__((vector_size(VECTOR_BYTES)));

/* NEON has no byte mask instruction; a narrowing shift leaves four bits for each byte. */
static inline unsigned first_match(byte_vector matches)
{
    uint64_t nibbles = vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)matches, 4)), 0);
    return nibbles ? (unsigned)__builtin_ctzll(nibbles) / 4 : VECTOR_BYTES;
}

#include "event_scan.h"

const struct scanner neon_scanner = {"NEON", scan_event};
#endif

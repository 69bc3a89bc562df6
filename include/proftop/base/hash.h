#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide_uint;

static inline uint64_t load_u64(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint32_t load_u32(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
    wide_uint product = (wide_uint)(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd1b54a32d192ed03U);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(const char *bytes, size_t length)
{
    uint64_t hash = length;
    if (length >= 8) {
        const char *last = bytes + length - 8;
        for (; last - bytes > 8; bytes += 16)
            hash = hash_pair(load_u64(bytes) ^ hash, load_u64(bytes + 8));
        return hash_pair(load_u64(bytes < last ? bytes : last) ^ hash, load_u64(last));
    }
    if (length >= 4)
        return hash_pair((uint64_t)load_u32(bytes) << 8 | hash, load_u32(bytes + length - 4));
    for (size_t i = 0; i < length; i++)
        hash = hash << 8 | (uint8_t)bytes[i];
    return hash_pair(hash, 0);
}

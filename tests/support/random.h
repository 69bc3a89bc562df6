/* Seeded, so that a failure repeats. */
#pragma once

#include <proftop/base/hash.h>

#include <stdbool.h>

struct random {
    uint64_t seed, count;
};

/* From `low` to `high`, both included. */
static inline int64_t random_between(struct random *random, int64_t low, int64_t high)
{
    uint64_t count = ++random->count, bits = hash_pair(hash_pair(random->seed, count), count);
    return low + (int64_t)(bits % (uint64_t)(high > low ? high - low + 1 : 1));
}

static inline size_t random_below(struct random *random, size_t count)
{
    return (size_t)random_between(random, 0, (int64_t)count - 1);
}

static inline bool random_chance(struct random *random, size_t one_in)
{
    return random_below(random, one_in) == 0;
}

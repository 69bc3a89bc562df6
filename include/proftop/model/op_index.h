/* A window's sums per op, from a few tree nodes and two short scans. */
#pragma once

#include <proftop/model/detail.h>

/* `spacing` is the slices per bucket; 0 suits it to the number of ops. */
void op_index_build(struct detail *detail, size_t op_count, size_t spacing);
/* Adds to `sums`, which has an entry per op. */
void op_index_sum(const struct detail *detail, struct span window, struct op_sums *sums);

/* Slices are ordered by start, then by index. */
struct slice_position {
    int64_t time;
    int64_t slice;
};

/* The nearest slice past `from` whose op is wanted, or NO_INDEX. `direction` is 1 or -1. */
uint32_t op_index_find(const struct detail *detail, const bool *wanted, struct slice_position from,
                       int direction);
/* The longest slice that overlaps `window` and whose op is wanted, or NO_INDEX. */
uint32_t op_index_find_longest(const struct detail *detail, const bool *wanted, struct span window);

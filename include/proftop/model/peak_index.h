/* Finds the highest-scoring item of any range in logarithmic time, for half a byte per item. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef int64_t score_function(const void *items, size_t index);

struct peak_index {
    score_function *score;
    size_t block_count;
    uint32_t *tree;
};

/* The items must not change afterwards, though they may move. */
void peak_index_build(struct peak_index *index, score_function *score, const void *items,
                      size_t count);
/* [first, end) must not be empty. The earliest of equals wins. */
uint32_t peak_index_find(const struct peak_index *index, const void *items, size_t first,
                         size_t end);
void peak_index_free(struct peak_index *index);

#include <proftop/model/peak_index.h>

#include <proftop/base/memory.h>

#include <assert.h>

enum { BLOCK = 16 };

struct search {
    score_function *score;
    const void *items;
    size_t best;
    int64_t best_score;
};

static struct search search_from(const struct peak_index *index, const void *items, size_t first)
{
    return (struct search){index->score, items, first, index->score(items, first)};
}

static void consider(struct search *search, size_t item)
{
    int64_t score = search->score(search->items, item);
    if (score > search->best_score || (score == search->best_score && item < search->best)) {
        search->best = item;
        search->best_score = score;
    }
}

void peak_index_build(struct peak_index *index, score_function *score, const void *items,
                      size_t count)
{
    size_t blocks = count / BLOCK;
    *index = (struct peak_index){score, blocks, allocate(2 * blocks, sizeof *index->tree)};
    for (size_t block = 0; block < blocks; block++) {
        struct search search = search_from(index, items, block * BLOCK);
        for (size_t i = 1; i < BLOCK; i++)
            consider(&search, block * BLOCK + i);
        index->tree[blocks + block] = (uint32_t)search.best;
    }
    for (size_t node = blocks; node-- > 1;) {
        struct search search = search_from(index, items, index->tree[2 * node]);
        consider(&search, index->tree[2 * node + 1]);
        index->tree[node] = (uint32_t)search.best;
    }
}

uint32_t peak_index_find(const struct peak_index *index, const void *items, size_t first,
                         size_t end)
{
    assert(first < end);
    struct search search = search_from(index, items, first);
    for (; first < end && first % BLOCK; first++)
        consider(&search, first);
    for (; first < end && end % BLOCK; end--)
        consider(&search, end - 1);
    size_t low = index->block_count + first / BLOCK, high = index->block_count + end / BLOCK;
    for (; low < high; low /= 2, high /= 2) {
        if (low % 2)
            consider(&search, index->tree[low++]);
        if (high % 2)
            consider(&search, index->tree[--high]);
    }
    return (uint32_t)search.best;
}

void peak_index_free(struct peak_index *index)
{
    free(index->tree);
}

#include "lane_picker.h"

static void refresh(struct lane_picker *picker, size_t node)
{
    picker->ends[node] = MIN(picker->ends[2 * node], picker->ends[2 * node + 1]);
}

static void refresh_all(struct lane_picker *picker)
{
    for (size_t node = picker->capacity; node-- > 1;)
        refresh(picker, node);
}

static void grow(struct lane_picker *picker)
{
    size_t old = picker->capacity, capacity = old ? 2 * old : 16;
    int64_t *ends = allocate(2 * capacity, sizeof *ends);
    for (size_t lane = 0; lane < capacity; lane++)
        ends[capacity + lane] = lane < old ? picker->ends[old + lane] : INT64_MIN;
    free(picker->ends);
    picker->ends = ends;
    picker->capacity = capacity;
    refresh_all(picker);
}

/* The last lane is always free, so the walk ends. */
static size_t first_free(const struct lane_picker *picker, size_t node, int64_t time)
{
    while (picker->ends[node] > time) {
        while (node % 2)
            node /= 2;
        node++;
    }
    while (node < picker->capacity)
        node = 2 * node + (picker->ends[2 * node] > time);
    return node;
}

uint32_t lane_picker_place(struct lane_picker *picker, uint32_t wanted, struct span span)
{
    while (wanted >= picker->capacity)
        grow(picker);
    size_t leaf = picker->capacity + wanted;
    if (picker->ends[leaf] > span.from) {
        if (!picker->has_collided)
            refresh_all(picker);
        picker->has_collided = true;
        leaf = first_free(picker, leaf, span.from);
    }
    picker->ends[leaf] = span.to;
    for (size_t node = leaf / 2; picker->has_collided && node; node /= 2)
        refresh(picker, node);
    size_t lane = leaf - picker->capacity;
    if (lane + 1 == picker->capacity)
        grow(picker);
    return (uint32_t)lane;
}

void lane_picker_free(struct lane_picker *picker)
{
    free(picker->ends);
}

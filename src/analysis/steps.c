#include <proftop/analysis/steps.h>

#include <proftop/base/sort.h>

static bool starts_before(const struct run_step *a, const struct run_step *b, const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

DEFINE_SORT(sort_steps, struct run_step, starts_before)

run_step_list run_steps(const struct run *run, const bool *workers)
{
    run_step_list steps = {0};
    struct map known = {0};
    vector_each (tile, &run->tiles) {
        if (workers && !workers[tile->worker])
            continue;
        struct map times_seen = {0}; /* Lightning can give two steps of one capture one number */
        vector_each (step, &tile->segment->steps) {
            struct map_key key = {tile->capture, (uint64_t)step->number, step->mode};
            uint32_t earlier = map_get(&times_seen, key) + 1;
            map_put(&times_seen, key, earlier);
            key.a |= (uint64_t)earlier << 32;
            struct run_step *merged = keyed_item(
                &steps, &known, key, (struct run_step){step->number, NO_SPAN, false, step->mode});
            merged->span = span_hull(merged->span, span_shift(step->span, tile->offset));
            merged->partial |= step->partial;
        }
        map_free(&times_seen);
    }
    map_free(&known);
    sort_steps(steps.items, steps.count, NULL);
    return steps;
}

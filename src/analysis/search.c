#include <proftop/analysis/search.h>

#include <proftop/model/op_index.h>

bool op_is_chosen(const struct op_choice *choice, const struct op *op)
{
    if (choice->row)
        return op_is_in_row(op, choice->row, choice->grouping);
    return pattern_matches(choice->pattern, op->name) ||
           pattern_matches(choice->pattern, op->label);
}

bool *ops_chosen_in(const struct tile *tile, const struct op_choice *choice)
{
    const op_list *ops = &tile->segment->ops;
    bool *wanted = allocate(ops->count, sizeof *wanted), any = false;
    for (size_t op = 0; op < ops->count; op++)
        any |= wanted[op] =
            tile->segment->totals[op].count && op_is_chosen(choice, &ops->items[op]);
    if (any)
        return wanted;
    free(wanted);
    return NULL;
}

static uint64_t count_chosen_in(const struct tile *tile, const struct op_choice *choice)
{
    const struct segment *segment = tile->segment;
    uint64_t count = 0;
    for (size_t op = 0; op < segment->ops.count; op++)
        if (op_is_chosen(choice, &segment->ops.items[op]))
            count += (uint64_t)segment->totals[op].count;
    return count;
}

struct completeness completeness_of_choice(const struct run *run, struct scope scope,
                                           const struct op_choice *choice)
{
    vector_each (tile, &run->tiles)
        if (!tile->detail && scope_has_tile(scope, tile) && count_chosen_in(tile, choice))
            return completeness_of(run, scope, FROM_ALL_SLICES);
    return completeness_of(run, scope, FROM_SUMMARIES);
}

struct search_count count_chosen(const struct run *run, const bool *workers,
                                 const struct op_choice *choice)
{
    struct scope scope = {run->extent, workers};
    struct search_count result = {0, completeness_of(run, scope, FROM_SUMMARIES)};
    vector_each (tile, &run->tiles)
        if (scope_has_worker(scope, tile->worker))
            result.count += count_chosen_in(tile, choice);
    return result;
}

/* Slices that start together are ordered by tile, then by index. */
static struct slice_position position_in(const struct tile *tile, struct slice_ref from,
                                         int64_t time, int direction)
{
    bool all_come_later = from.tile ? tile > from.tile : direction > 0;
    int64_t local = CLAMP(time - tile->offset, 1 - TIME_LIMIT, TIME_LIMIT - 1);
    if (tile == from.tile)
        return (struct slice_position){local, from.slice};
    return (struct slice_position){local, all_come_later ? -1 : INT64_MAX};
}

struct slice_ref search_next(const struct run *run, const bool *workers,
                             const struct op_choice *choice, struct slice_ref from, int64_t time,
                             int direction)
{
    struct slice_ref best = NO_SLICE;
    int64_t best_distance = INT64_MAX;
    time = from.tile ? ref_span(from).from : time;
    for (size_t i = 0; i < run->tiles.count; i++) {
        const struct tile *tile = &run->tiles.items[direction > 0 ? i : run->tiles.count - 1 - i];
        struct span extent = tile_extent(tile);
        int64_t distance = MAX(direction > 0 ? extent.from - time : time - extent.to, 0);
        bool passed = direction > 0 ? extent.to <= time : extent.from > time;
        if (passed || distance >= best_distance || (workers && !workers[tile->worker]))
            continue;
        bool *wanted = ops_chosen_in(tile, choice);
        struct slice_ref found = {wanted ? tile : NULL, NO_INDEX};
        if (wanted && tile->detail) {
            found.slice = op_index_find(tile->detail, wanted,
                                        position_in(tile, from, time, direction), direction);
            distance =
                found.slice == NO_INDEX ? INT64_MAX : (ref_span(found).from - time) * direction;
        }
        free(wanted);
        if (found.tile && distance < best_distance) {
            best = found;
            best_distance = distance;
        }
    }
    return best;
}

struct search_result search_longest(const struct run *run, struct scope scope,
                                    const struct op_choice *choice)
{
    struct slice_ref best = NO_SLICE;
    vector_each (tile, &run->tiles) {
        bool *wanted =
            tile->detail && scope_has_tile(scope, tile) ? ops_chosen_in(tile, choice) : NULL;
        if (!wanted)
            continue;
        struct span window = tile_local(tile, span_clip(scope.window, tile_extent(tile)));
        struct slice_ref found = {tile, op_index_find_longest(tile->detail, wanted, window)};
        if (found.slice != NO_INDEX &&
            (!best.tile || span_length(ref_span(found)) > span_length(ref_span(best))))
            best = found;
        free(wanted);
    }
    return (struct search_result){best, completeness_of_choice(run, scope, choice)};
}

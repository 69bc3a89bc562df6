#include <proftop/analysis/search.h>

#include <proftop/model/op_index.h>

bool op_is_chosen(const struct op_choice *choice, const struct op *op)
{
    if (choice->row)
        return op_is_in_row(op, choice->row, choice->grouping);
    return pattern_matches(choice->pattern, op->name) ||
           pattern_matches(choice->pattern, op->label);
}

bool *ops_chosen_in(const struct part *part, const struct op_choice *choice)
{
    const op_list *ops = &part->segment->ops;
    bool *wanted = allocate(ops->count, sizeof *wanted), any = false;
    for (size_t op = 0; op < ops->count; op++)
        any |= wanted[op] =
            part->segment->totals[op].count && op_is_chosen(choice, &ops->items[op]);
    if (any)
        return wanted;
    free(wanted);
    return NULL;
}

uint64_t count_chosen(const struct run *run, const bool *workers, const struct op_choice *choice)
{
    uint64_t count = 0;
    vector_each (part, &run->parts)
        for (size_t op = 0; (!workers || workers[part->worker]) && op < part->segment->ops.count;
             op++)
            if (op_is_chosen(choice, &part->segment->ops.items[op]))
                count += (uint64_t)part->segment->totals[op].count;
    return count;
}

/* Slices that start together are ordered by part, then by index. */
static struct slice_position position_in(const struct part *part, struct slice_ref from,
                                         int64_t time, int direction)
{
    bool all_come_later = from.part ? part > from.part : direction > 0;
    int64_t local = CLAMP(time - part->offset, 1 - TIME_LIMIT, TIME_LIMIT - 1);
    return (struct slice_position){local, part == from.part ? from.slice
                                          : all_come_later  ? -1
                                                            : INT64_MAX};
}

struct slice_ref search_next(const struct run *run, const bool *workers,
                             const struct op_choice *choice, struct slice_ref from, int64_t time,
                             int direction)
{
    struct slice_ref best = NO_SLICE;
    int64_t best_distance = INT64_MAX;
    time = from.part ? ref_span(from).from : time;
    for (size_t i = 0; i < run->parts.count; i++) {
        const struct part *part = &run->parts.items[direction > 0 ? i : run->parts.count - 1 - i];
        struct span extent = part_extent(part);
        int64_t distance = MAX(direction > 0 ? extent.from - time : time - extent.to, 0);
        bool passed = direction > 0 ? extent.to <= time : extent.from > time;
        if (passed || distance >= best_distance || (workers && !workers[part->worker]))
            continue;
        bool *wanted = ops_chosen_in(part, choice);
        struct slice_ref found = {wanted ? part : NULL, NO_INDEX};
        if (wanted && part->detail) {
            found.slice = op_index_find(part->detail, wanted,
                                        position_in(part, from, time, direction), direction);
            distance =
                found.slice == NO_INDEX ? INT64_MAX : (ref_span(found).from - time) * direction;
        }
        free(wanted);
        if (found.part && distance < best_distance) {
            best = found;
            best_distance = distance;
        }
    }
    return best;
}

struct slice_ref search_longest(const struct run *run, struct scope scope,
                                const struct op_choice *choice)
{
    struct slice_ref best = NO_SLICE;
    vector_each (part, &run->parts) {
        bool *wanted =
            part->detail && scope_has_part(scope, part) ? ops_chosen_in(part, choice) : NULL;
        if (!wanted)
            continue;
        struct span window = part_local(part, span_clip(scope.window, part_extent(part)));
        struct slice_ref found = {part, op_index_find_longest(part->detail, wanted, window)};
        if (found.slice != NO_INDEX &&
            (!best.part || span_length(ref_span(found)) > span_length(ref_span(best))))
            best = found;
        free(wanted);
    }
    return best;
}

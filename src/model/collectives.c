/* The collectives of a segment, and the ranks that came last to Horovod's negotiations. */
#include "sealing.h"

#include <proftop/base/sort.h>
#include <proftop/model/lane.h>

static bool starts_before(const struct collective *a, const struct collective *b,
                          const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

static bool written_before(const uint32_t *a, const uint32_t *b, const void *context)
{
    const struct detail *detail = context;
    if (detail->start[*a] != detail->start[*b])
        return detail->start[*a] < detail->start[*b];
    return (detail->where[*a] & WHERE_OFFSET) < (detail->where[*b] & WHERE_OFFSET);
}

DEFINE_SORT(sort_collectives, struct collective, starts_before)
DEFINE_SORT(sort_ticks, uint32_t, written_before)

/* One kernel serves many kinds of collective, so the ranges around its launch may say more. */
static struct collective_facts facts_of(const struct segment *segment, const struct detail *detail,
                                        uint32_t slice, uint32_t launch)
{
    const struct op *op = &segment->ops.items[detail->op[slice]];
    struct collective_facts facts = op->collective;
    for (uint32_t around = launch; around != NO_INDEX; around = detail->parent[around]) {
        const struct collective_facts *known = &segment->ops.items[detail->op[around]].collective;
        if (known->kind && (!facts.kind || facts.kind == COLLECTIVE_EXCHANGE))
            facts.kind = known->kind;
        if (!facts.group)
            facts.group = known->group;
        if (!facts.bytes)
            facts.bytes = known->bytes;
    }
    /* XLA counts what it reads and what it writes. */
    if (!facts.bytes)
        facts.bytes = (int64_t)MIN(op->bytes_accessed / 2, 1e18F);
    return facts;
}

static void add_collective(struct segment *segment, const struct detail *detail,
                           const struct track *track, uint32_t slice)
{
    uint32_t launch = launch_of(detail, slice);
    size_t step = segment_step_at(segment, detail->start[launch == NO_INDEX ? slice : launch]);
    vector_push(&segment->collectives,
                (struct collective){
                    slice_span(detail, slice), segment->ops.items[detail->op[slice]].row_label,
                    track->device, facts_of(segment, detail, slice, launch),
                    step == SIZE_MAX ? NO_STEP : segment->steps.items[step].number});
}

/* Ticks are timed in microseconds, so the last may lie on the very end of its negotiation, where
 * it is no child. A rank that ticks again shows that another negotiation has begun. */
static void add_arrivals(struct segment *segment, const struct detail *detail, slice_list *ticks)
{
    sort_ticks(ticks->items, ticks->count, detail);
    for (size_t first = 0, end; first < ticks->count; first = end) {
        uint32_t opener = ticks->items[first], negotiation = detail->parent[opener];
        int32_t first_rank = segment->ops.items[detail->op[opener]].arriving_rank;
        for (end = first + 1; negotiation != NO_INDEX && end < ticks->count; end++) {
            uint32_t tick = ticks->items[end];
            if (detail->start[tick] > detail->end[negotiation] ||
                segment->ops.items[detail->op[tick]].arriving_rank == first_rank)
                break;
        }
        uint32_t last = ticks->items[end - 1];
        if (last != opener)
            vector_push(&segment->arrivals,
                        (struct late_arrival){{detail->start[opener], detail->start[last]},
                                              segment->ops.items[detail->op[last]].arriving_rank});
    }
}

/* A library's range inside the framework's range for the same call is not a second collective. */
static bool is_a_collective(const struct segment *segment, const struct detail *detail,
                            uint32_t slice)
{
    const struct op *op = &segment->ops.items[detail->op[slice]];
    uint32_t parent = detail->parent[slice];
    if (op->role != ROLE_COMMUNICATION || op->side == SIDE_NONE || op_has(op, REPEATS) ||
        op_has(op, ONLY_ENQUEUES) || detail->where[slice] & WHERE_EARLY)
        return false;
    return op->side == SIDE_DEVICE || parent == NO_INDEX ||
           segment->ops.items[detail->op[parent]].role != ROLE_COMMUNICATION;
}

void list_collectives(struct segment *segment, const struct detail *detail)
{
    bool on_side[SIDE_COUNT] = {false};
    vector_each (op, &segment->ops)
        if (op->role == ROLE_ARRIVAL ||
            (op->role == ROLE_COMMUNICATION && !op_has(op, ONLY_ENQUEUES)))
            on_side[op->role == ROLE_ARRIVAL ? SIDE_HOST : op->side] = true;
    slice_list ticks = {0};
    vector_each (track, &segment->tracks) {
        if (!(track->kind == TRACK_STREAM && on_side[SIDE_DEVICE]) &&
            !(track->kind == TRACK_THREAD && on_side[SIDE_HOST]))
            continue;
        struct slice_range all = track_slices(detail, track);
        ticks.count = 0;
        for (uint32_t slice = all.first; slice < all.end; slice++) {
            if (is_a_collective(segment, detail, slice))
                add_collective(segment, detail, track, slice);
            else if (segment->ops.items[detail->op[slice]].role == ROLE_ARRIVAL)
                vector_push(&ticks, slice);
        }
        add_arrivals(segment, detail, &ticks);
    }
    vector_free(&ticks);
    sort_collectives(segment->collectives.items, segment->collectives.count, NULL);
}

#include "sealing.h"

#include <proftop/base/sort.h>
#include <proftop/model/lane.h>

static bool starts_before(const struct collective *a, const struct collective *b,
                          const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

DEFINE_SORT(sort_collectives, struct collective, starts_before)

static void add_collective(struct segment *segment, const struct detail *detail,
                           const struct track *track, uint32_t slice)
{
    const struct op *op = &segment->ops.items[detail->op[slice]];
    struct slice_range launches = links_to(detail, slice);
    uint32_t cause = track->device && launches.first < launches.end
                         ? detail->links_by_target.items[launches.first].from
                         : slice;
    size_t step = segment_step_at(segment, detail->start[cause]);
    int64_t bytes = track->device ? detail->amount[slice] : 0;
    vector_push(&segment->collectives,
                (struct collective){slice_span(detail, slice), op->row_label, op->group,
                                    track->device,
                                    step == SIZE_MAX ? -1 : segment->steps.items[step].number,
                                    bytes ? bytes : (int64_t)MIN(op->bytes_accessed / 2, 1e18F)});
}

/* The arrivals of one negotiation follow each other in their lane. */
static void add_arrival(struct segment *segment, const struct detail *detail, uint32_t slice,
                        uint32_t *previous)
{
    int64_t rank = segment->ops.items[detail->op[slice]].number;
    if (*previous != NO_INDEX && detail->parent[*previous] == detail->parent[slice] &&
        detail->parent[slice] != NO_INDEX) {
        struct late_arrival *last =
            segment->arrivals.count ? vector_last(&segment->arrivals) : NULL;
        if (last && last->wait.to == detail->start[*previous] &&
            last->rank == segment->ops.items[detail->op[*previous]].number)
            *last = (struct late_arrival){{last->wait.from, detail->start[slice]}, rank};
        else
            vector_push(
                &segment->arrivals,
                (struct late_arrival){{detail->start[*previous], detail->start[slice]}, rank});
    }
    *previous = slice;
}

/* Beside a device, the host's communication ranges only enqueue. */
void list_collectives(struct segment *segment, const struct detail *detail)
{
    bool has_any = false;
    vector_each (op, &segment->ops)
        has_any |= op->role == ROLE_COMMUNICATION || op->role == ROLE_ARRIVAL;
    for (size_t index = 0; has_any && index < segment->tracks.count; index++) {
        const struct track *track = &segment->tracks.items[index];
        uint32_t end = lane_slices(detail, track->first_lane + track->lane_count - 1).end,
                 previous = NO_INDEX;
        if (track->kind != (segment->devices.count ? TRACK_STREAM : TRACK_THREAD))
            continue;
        for (uint32_t slice = lane_slices(detail, track->first_lane).first; slice < end; slice++) {
            const struct op *op = &segment->ops.items[detail->op[slice]];
            if (op->role == ROLE_COMMUNICATION && !op->repeats)
                add_collective(segment, detail, track, slice);
            else if (op->role == ROLE_ARRIVAL)
                add_arrival(segment, detail, slice, &previous);
        }
    }
    sort_collectives(segment->collectives.items, segment->collectives.count, NULL);
}

#include "sealing.h"

#include <proftop/base/sort.h>
#include <proftop/model/lane.h>

static bool point_before(const struct flow_point *a, const struct flow_point *b,
                         const void *context)
{
    (void)context;
    if (a->key != b->key)
        return a->key < b->key;
    return a->time != b->time ? a->time < b->time : a->stage < b->stage;
}

static bool source_before(const struct link *a, const struct link *b, const void *context)
{
    const struct detail *detail = context;
    return a->from != b->from ? a->from < b->from : detail->start[a->to] < detail->start[b->to];
}

static bool target_before(const struct link *a, const struct link *b, const void *context)
{
    (void)context;
    return a->to < b->to;
}

DEFINE_SORT(sort_points, struct flow_point, point_before)
DEFINE_SORT(sort_by_source, struct link, source_before)
DEFINE_SORT(sort_by_target, struct link, target_before)

static uint32_t innermost_at(const struct detail *detail, const struct track *track, int64_t time)
{
    for (uint32_t lane = track->first_lane + track->lane_count; lane-- > track->first_lane;) {
        struct slice_range all = lane_slices(detail, lane);
        uint32_t at = (uint32_t)first_at_or_after(detail->start, all.first, all.end, time);
        if (at > all.first && detail->end[at - 1] > time)
            return at - 1;
        if (at < all.end && detail->start[at] == time)
            return at;
    }
    return NO_INDEX;
}

static uint32_t next_to_start(const struct detail *detail, const struct track *track, int64_t time)
{
    uint32_t next = NO_INDEX;
    for (uint32_t lane = track->first_lane; lane < track->first_lane + track->lane_count; lane++) {
        struct slice_range later = lane_starting_in(detail, lane, (struct span){time, TIME_LIMIT});
        if (later.first < later.end &&
            (next == NO_INDEX || detail->start[later.first] < detail->start[next]))
            next = later.first;
    }
    return next;
}

void link_flows(struct draft *draft, const struct detail *detail, link_list *links)
{
    /* In the order of the file, neighbours search the same stretch of memory. */
    vector_each (point, &draft->flow_points) {
        const struct track *track = &draft->tracks.items[point->track];
        if (point->slice == NO_INDEX)
            point->slice = point->binds_to_next ? next_to_start(detail, track, point->time)
                                                : innermost_at(detail, track, point->time);
    }
    sort_points(draft->flow_points.items, draft->flow_points.count, NULL);
    const struct flow_point *previous = NULL;
    vector_each (point, &draft->flow_points) {
        if (point->stage == FLOW_START || (previous && previous->key != point->key))
            previous = NULL;
        if (point->slice == NO_INDEX)
            continue;
        if (previous && previous->slice != point->slice)
            vector_push(links, (struct link){previous->slice, point->slice});
        if (point->stage != FLOW_FINISH)
            previous = point;
    }
}

void index_links(struct detail *detail)
{
    vector_copy(&detail->links_by_target, &detail->links_by_source);
    sort_by_source(detail->links_by_source.items, detail->links_by_source.count, detail);
    sort_by_target(detail->links_by_target.items, detail->links_by_target.count, NULL);
}

static uint32_t links_before(const link_list *links, bool by_target, uint32_t slice)
{
    size_t low = 0, high = links->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if ((by_target ? links->items[middle].to : links->items[middle].from) < slice)
            low = middle + 1;
        else
            high = middle;
    }
    return (uint32_t)low;
}

struct slice_range links_from(const struct detail *detail, uint32_t slice)
{
    const link_list *links = &detail->links_by_source;
    return (struct slice_range){links_before(links, false, slice),
                                links_before(links, false, slice + 1)};
}

struct slice_range links_to(const struct detail *detail, uint32_t slice)
{
    const link_list *links = &detail->links_by_target;
    return (struct slice_range){links_before(links, true, slice),
                                links_before(links, true, slice + 1)};
}

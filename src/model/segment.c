#include "sealing.h"

#include <proftop/model/lane.h>
#include <proftop/model/op_index.h>

#include <string.h>

/* Frees `column`. One column moves at a time, which keeps the peak low. */
static inline void *rearrange(void *column, size_t size, const uint32_t *position, size_t count)
{
    char *arranged = allocate(count, size);
    for (size_t i = 0; i < count; i++)
        memcpy(arranged + position[i] * size, (char *)column + i * size, size);
    free(column);
    return arranged;
}

static void lay_out(struct detail *detail, struct draft *draft, struct nesting *nesting)
{
    const uint32_t *position = nesting->position;
    size_t count = detail->count = draft->count;
    free(nesting->order);
    free(draft->track);
    for (size_t slice = 0; slice < count; slice++)
        if (nesting->parent[slice] != NO_INDEX)
            nesting->parent[slice] = position[nesting->parent[slice]];
    detail->parent = rearrange(nesting->parent, sizeof *detail->parent, position, count);
    detail->op = rearrange(draft->op, sizeof *detail->op, position, count);
    detail->start = rearrange(draft->start, sizeof *detail->start, position, count);
    detail->end = rearrange(draft->end, sizeof *detail->end, position, count);
    detail->where = rearrange(draft->where, sizeof *detail->where, position, count);

    draft->start = draft->end = NULL;
    draft->op = draft->track = NULL;
    draft->where = NULL;
    vector_each (link, &detail->links_by_source)
        *link = (struct link){position[link->from], position[link->to]};
    vector_each (point, &draft->flow_points)
        if (point->slice != NO_INDEX)
            point->slice = position[point->slice];
    vector_each (size, &draft->sizes)
        size->slice = position[size->slice];
    free(nesting->position);
}

static uint64_t summary_bytes(const struct segment *segment)
{
    enum { BYTES_PER_EDGE = 11 };
    uint64_t bytes = vector_bytes(&segment->ops) + segment->ops.count * sizeof *segment->totals +
                     vector_bytes(&segment->tracks) + vector_bytes(&segment->collectives) +
                     segment->host.count * BYTES_PER_EDGE;
    vector_each (device, &segment->devices)
        bytes += device->count * BYTES_PER_EDGE;
    vector_each (counter, &segment->counters)
        bytes += vector_bytes(&counter->readings);
    return bytes;
}

struct sealed segment_seal(struct draft *draft, warning_list *warnings)
{
    struct segment *segment = allocate_zeroed(1, sizeof *segment);
    struct detail *detail = allocate_zeroed(1, sizeof *detail);
    segment->references = detail->references = 1;

    pair_edges(draft, &detail->rare, warnings);
    match_launches(draft, &detail->links_by_source);
    struct nesting nesting = nest_slices(draft, detail, warnings);
    summarise_times(segment, draft);
    summarise_activity(segment, draft, nesting.order);
    if (segment->devices.count)
        warn_of_doubtful_device_work(draft, &nesting, &detail->links_by_source, warnings);
    merge_only_children(draft, &nesting);
    lay_out(detail, draft, &nesting);

    attribute_launches(draft, detail);
    link_flows(draft, detail);
    index_links(detail);
    lane_index_build(detail);
    op_index_build(detail, draft->ops.count, 0);
    summarise_readings(segment, draft);

    vector_copy(&segment->ops, &draft->ops);
    vector_each (track, &draft->tracks)
        if (track->lane_count)
            vector_push(&segment->tracks, *track);
    segment->totals = duplicate(detail->op_index.tree, draft->ops.count, sizeof *segment->totals);
    time_steps(segment, detail);
    list_collectives(segment, detail);
    segment->detail_bytes = detail_bytes(detail);
    segment->summary_bytes = summary_bytes(segment);
    draft_free(draft);
    return (struct sealed){segment, detail};
}

struct sealed segment_stub(const struct segment *segment)
{
    struct segment *stub = allocate(1, sizeof *stub);
    *stub = (struct segment){1,
                             .restart_step = NO_RESTART,
                             .extent = segment->extent,
                             .recorded = segment->recorded,
                             .series_extent = NO_SPAN,
                             .slice_count = segment->slice_count,
                             .detail_bytes = segment->detail_bytes,
                             .summary_bytes = segment->summary_bytes,
                             .is_stub = true};
    stub->totals = allocate(0, sizeof *stub->totals);
    vector_copy(&stub->steps, &segment->steps);
    return (struct sealed){stub, NULL};
}

struct sealed sealed_retain(struct sealed sealed)
{
    sealed.segment->references++;
    detail_retain(sealed.detail);
    return sealed;
}

void sealed_release(struct sealed sealed)
{
    struct segment *segment = sealed.segment;
    detail_release(sealed.detail);
    if (--segment->references)
        return;
    vector_free(&segment->ops);
    free(segment->totals);
    vector_free(&segment->tracks);
    vector_free(&segment->steps);
    vector_free(&segment->collectives);
    vector_free(&segment->arrivals);
    vector_each (device, &segment->devices)
        activity_free(device);
    vector_free(&segment->devices);
    activity_free(&segment->host);
    vector_each (activity, &segment->unions)
        activity_free(activity);
    vector_free(&segment->unions);
    vector_each (counter, &segment->counters)
        counter_free(counter);
    vector_free(&segment->counters);
    scalar_logs_free(&segment->scalars);
    free(segment);
}

const struct track *segment_track_of_lane(const struct segment *segment, uint32_t lane)
{
    const struct track *track = segment->tracks.items;
    while (lane >= track->first_lane + track->lane_count)
        track++;
    return track;
}

int64_t detail_last_quiet_time(const struct detail *detail, int64_t limit)
{
    int64_t time = -TIME_LIMIT;
    for (uint32_t lane = 0; lane < detail_lane_count(detail); lane++)
        time = MAX(time, detail->start[lane_slices(detail, lane).end - 1]);
    time = MIN(time, limit);
    for (bool moved = true; moved;) {
        moved = false;
        for (uint32_t lane = 0; lane < detail_lane_count(detail); lane++) {
            struct slice_range earlier =
                lane_starting_in(detail, lane, (struct span){-TIME_LIMIT, time});
            if (earlier.first < earlier.end && detail->end[earlier.end - 1] >= time) {
                time = detail->start[earlier.end - 1];
                moved = true;
            }
        }
    }
    return time;
}

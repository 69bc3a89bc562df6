#include "sealing.h"

#include <proftop/model/lane.h>

uint64_t summary_bytes(const struct segment *segment)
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

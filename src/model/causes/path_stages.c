/* Joins the legs of a critical path into stages that a person can follow. */
#include "inquiry.h"

#include <proftop/model/lane.h>

struct staging {
    const struct inquiry *inquiry;
    path_stage_list stages;
    const void *place; /* the stream or thread of the newest stage */
    int64_t most_ns;   /* that one slice has in it */
};

/* The thread's largest op in the span, below any ranges around it. */
static uint32_t largest_op(const struct inquiry *inquiry, const struct track *track,
                           struct span span)
{
    for (uint32_t depth = 0; track && depth < track->lane_count; depth++) {
        uint32_t slice = lane_occupancy(inquiry->detail, track->first_lane + depth, span).dominant;
        if (slice == NO_INDEX || keeps_host_busy(op_of_slice(inquiry, slice)))
            return slice;
    }
    return NO_INDEX;
}

static uint32_t slice_of_leg(const struct inquiry *inquiry, struct leg leg)
{
    if (leg.kind == LEG_DEVICE_WORK || leg.kind == LEG_QUEUED)
        return leg.slice;
    if (leg.kind == LEG_HOST_OPS)
        return largest_op(inquiry, inquiry->threads.items[leg.thread].ops, leg.span);
    if (span_length(leg.span) < LONG_STRETCH_NS)
        return NO_INDEX;
    return name_host_code(inquiry, leg.thread, leg.span).slice;
}

static void add_leg(void *context, struct leg leg)
{
    struct staging *self = context;
    const struct inquiry *inquiry = self->inquiry;
    bool on_device = leg.kind == LEG_DEVICE_WORK || leg.kind == LEG_QUEUED;
    const void *place = NULL;
    if (on_device)
        place = track_of_slice(inquiry, leg.slice);
    else if (leg.thread != NO_INDEX)
        place = &inquiry->threads.items[leg.thread];
    if (!self->stages.count || place != self->place ||
        vector_last(&self->stages)->span.from != leg.span.to) {
        vector_push(&self->stages, (struct path_stage){leg.span, NO_INDEX, on_device});
        self->place = place;
        self->most_ns = -1;
    }
    struct path_stage *stage = vector_last(&self->stages);
    stage->span.from = leg.span.from;
    uint32_t slice = slice_of_leg(inquiry, leg);
    if (slice == NO_INDEX)
        return;
    int64_t ns = span_length(span_clip(slice_span(inquiry->detail, slice), leg.span));
    if (ns > self->most_ns) {
        stage->slice = slice;
        self->most_ns = ns;
    }
}

path_stage_list critical_path_stages(const struct segment *segment, const struct detail *detail,
                                     struct span span)
{
    struct inquiry inquiry;
    inquiry_open(&inquiry, segment, detail);
    struct staging self = {&inquiry};
    struct path_finder *finder = path_finder_create(&inquiry);
    walk_critical_path(finder, span_clip(span, segment->recorded), add_leg, &self);
    path_finder_destroy(finder);
    inquiry_close(&inquiry);
    for (size_t i = 0; i < self.stages.count / 2; i++)
        SWAP(self.stages.items[i], self.stages.items[self.stages.count - 1 - i]);
    return self.stages;
}

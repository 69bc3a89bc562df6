/* Names what a host thread did during a long stretch. */
#include "inquiry.h"

#include <proftop/model/lane.h>

struct naming {
    const struct inquiry *inquiry;
    struct span span;
    int64_t nine_tenths;
    uint32_t innermost;       /* of those that hold nine tenths */
    uint32_t innermost_frame; /* the same, among frames with a source line and annotations */
    uint32_t largest;
    int64_t largest_ns;
};

/* A function that a loop calls many times counts with all its calls. */
static int64_t time_of_its_like(const struct naming *self, uint32_t lane, uint32_t slice)
{
    const struct detail *detail = self->inquiry->detail;
    struct slice_range range = lane_overlapping(detail, lane, self->span);
    atom name = op_of_slice(self->inquiry, slice)->row_name;
    int64_t ns = 0;
    for (uint32_t other = range.first; other < range.end; other++)
        if (op_of_slice(self->inquiry, other)->row_name == name)
            ns += span_length(span_clip(slice_span(detail, other), self->span));
    return ns;
}

static void keep_shorter(const struct detail *detail, uint32_t *kept, uint32_t slice)
{
    if (*kept == NO_INDEX ||
        span_length(slice_span(detail, slice)) <= span_length(slice_span(detail, *kept)))
        *kept = slice;
}

static bool says_where(const struct op *op)
{
    return op->side == SIDE_PYTHON ? !op_has(op, IS_BUILT_IN) : op->role == ROLE_ANNOTATION;
}

static void look_at_track(struct naming *self, const struct track *track)
{
    const struct detail *detail = self->inquiry->detail;
    for (uint32_t depth = 0; track && depth < track->lane_count; depth++) {
        struct occupancy found = lane_occupancy(detail, track->first_lane + depth, self->span);
        if (found.busy_ns < self->nine_tenths && found.busy_ns <= self->largest_ns)
            return;
        if (is_any_step_marker(self->inquiry, op_of_slice(self->inquiry, found.dominant)))
            continue;
        int64_t ns = time_of_its_like(self, track->first_lane + depth, found.dominant);
        if (ns >= self->nine_tenths) {
            keep_shorter(detail, &self->innermost, found.dominant);
            if (says_where(op_of_slice(self->inquiry, found.dominant)))
                keep_shorter(detail, &self->innermost_frame, found.dominant);
        } else if (ns > self->largest_ns) {
            self->largest = found.dominant;
            self->largest_ns = ns;
        }
    }
}

struct host_code name_host_code(const struct inquiry *inquiry, uint32_t thread, struct span span)
{
    int64_t length = span_length(span);
    struct naming self = {inquiry, span, length - length / 10, NO_INDEX, NO_INDEX, NO_INDEX};
    if (thread != NO_INDEX && length) {
        look_at_track(&self, inquiry->threads.items[thread].frames);
        look_at_track(&self, inquiry->threads.items[thread].ops);
    }
    if (self.innermost == NO_INDEX)
        return (struct host_code){self.largest, NO_INDEX, false};
    uint32_t caller = self.innermost_frame;
    if (caller == NO_INDEX)
        caller = caller_of(inquiry, self.innermost);
    return (struct host_code){self.innermost, caller == self.innermost ? NO_INDEX : caller, true};
}

/* The lanes down to the first with no step marker hold all that the deeper ones do. */
static void add_recorded(const struct inquiry *inquiry, const struct track *track, struct span span,
                         span_list *recorded)
{
    bool has_marker = true;
    for (uint32_t depth = 0; track && has_marker && depth < track->lane_count; depth++) {
        struct slice_range range =
            lane_overlapping(inquiry->detail, track->first_lane + depth, span);
        has_marker = false;
        for (uint32_t slice = range.first; slice < range.end; slice++) {
            if (is_any_step_marker(inquiry, op_of_slice(inquiry, slice)))
                has_marker = true;
            else
                vector_push(recorded, slice_span(inquiry->detail, slice));
        }
    }
}

void find_unrecorded(const struct inquiry *inquiry, uint32_t thread, struct span span,
                     span_list *unrecorded)
{
    span_list recorded = {0}, left = {0};
    if (thread != NO_INDEX) {
        add_recorded(inquiry, inquiry->threads.items[thread].ops, span, &recorded);
        add_recorded(inquiry, inquiry->threads.items[thread].frames, span, &recorded);
    }
    vector_push(&left, span);
    spans_subtract(&left, &recorded);
    vector_each (hole, &left)
        if (span_length(*hole) >= LONG_STRETCH_NS || span_equals(*hole, span))
            vector_push(unrecorded, *hole);
    vector_free(&recorded);
    vector_free(&left);
}

uint32_t caller_of(const struct inquiry *inquiry, uint32_t call)
{
    uint32_t caller = NO_INDEX;
    for (uint32_t around = inquiry->detail->parent[call];
         around != NO_INDEX && op_of_slice(inquiry, around)->role == ROLE_OPERATOR;
         around = inquiry->detail->parent[around])
        caller = around;
    return caller;
}

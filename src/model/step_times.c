#include "sealing.h"

#include <proftop/base/sort.h>
#include <proftop/model/lane.h>

struct step_work {
    struct activity_draft input, launched;
};

struct timing {
    struct segment *segment;
    const struct detail *detail;
    struct step_work *work; /* per step */
    /* Compute is the backward pass, copy the optimizer, and other is warm-up. */
    struct activity_draft phase_draft;
    struct activity phases, all_devices;
    const struct activity *device; /* the union of the rank's devices; NULL without any */
};

const char *step_part_name(enum step_part part)
{
    static const char *const names[] = {"compute",
                                        "communication",
                                        "copy",
                                        "input",
                                        "synchronisation",
                                        "late launch",
                                        "untraced host time",
                                        "input",
                                        "forward",
                                        "backward",
                                        "optimizer",
                                        "untraced"};
    return names[part];
}

size_t segment_step_at(const struct segment *segment, int64_t time)
{
    size_t low = 0, high = segment->steps.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (segment->steps.items[middle].span.from <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low && time < segment->steps.items[low - 1].span.to ? low - 1 : SIZE_MAX;
}

static bool track_has_steps(const struct timing *self, const struct track *track)
{
    struct slice_range all = {
        lane_slices(self->detail, track->first_lane).first,
        lane_slices(self->detail, track->first_lane + track->lane_count - 1).end};
    for (uint32_t slice = all.first; slice < all.end; slice++)
        if (op_marks_steps(&self->segment->ops.items[self->detail->op[slice]],
                           self->segment->step_name))
            return true;
    return false;
}

static void add_input(struct timing *self, struct span span)
{
    const step_list *steps = &self->segment->steps;
    size_t at = segment_step_at(self->segment, span.from);
    for (at = at == SIZE_MAX ? segment_step_at(self->segment, span.to - 1) : at;
         at < steps->count && steps->items[at].span.from < span.to; at++)
        activity_draft_add(&self->work[at].input, WORK_COPY,
                           span_clip(span, steps->items[at].span));
}

static void collect_track(struct timing *self, const struct track *track)
{
    const struct detail *detail = self->detail;
    int has_steps = -1;
    uint32_t end = lane_slices(detail, track->first_lane + track->lane_count - 1).end;
    for (uint32_t slice = lane_slices(detail, track->first_lane).first; slice < end; slice++) {
        const struct op *op = &self->segment->ops.items[detail->op[slice]];
        if (op->is_warm_up)
            activity_draft_add(&self->phase_draft, WORK_OTHER, slice_span(detail, slice));
        if (op->phase && !self->device)
            activity_draft_add(&self->phase_draft,
                               op->phase == PHASE_BACKWARD ? WORK_COMPUTE : WORK_COPY,
                               slice_span(detail, slice));
        if (op->role != ROLE_INPUT)
            continue;
        has_steps = has_steps < 0 ? track_has_steps(self, track) : has_steps;
        if (has_steps || op->stalls_every_thread)
            add_input(self, slice_span(detail, slice));
    }
}

static void collect_launched(struct timing *self)
{
    const struct detail *detail = self->detail;
    vector_each (link, &detail->links_by_target) {
        size_t step = segment_step_at(self->segment, detail->start[link->from]);
        if (step != SIZE_MAX && self->segment->ops.items[detail->op[link->to]].side == SIDE_DEVICE)
            activity_draft_add(&self->work[step].launched, WORK_COMPUTE,
                               slice_span(detail, link->to));
    }
}

static void unite_devices(struct timing *self)
{
    const activity_list *devices = &self->segment->devices;
    struct activity_draft all = {0};
    for (size_t device = 0; devices->count > 1 && device < devices->count; device++) {
        const struct activity *activity = &devices->items[device];
        for (size_t i = 0; i + 1 < activity->count; i++)
            for (enum work work = 0; work < WORK_KINDS; work++)
                if (activity->masks[i] >> work & 1)
                    activity_draft_add(&all, work,
                                       (struct span){activity->times[i], activity->times[i + 1]});
    }
    self->all_devices = activity_seal(&all, NO_ATOM);
    self->device = devices->count > 1 ? &self->all_devices : devices->count ? devices->items : NULL;
}

struct reading_head {
    const struct activity *activity;
    size_t next;
};

static unsigned mask_at(struct reading_head *head, int64_t time, int64_t *until)
{
    const struct activity *activity = head->activity;
    while (head->next < activity->count && activity->times[head->next] <= time)
        head->next++;
    *until = head->next < activity->count ? MIN(*until, activity->times[head->next]) : *until;
    return head->next ? activity->masks[head->next - 1] : 0;
}

static struct reading_head head_at(const struct activity *activity, int64_t time)
{
    return (struct reading_head){activity,
                                 first_at_or_after(activity->times, 0, activity->count, time)};
}

/* A gap that opens while the host waits in a synchronising call is put down to that call. */
static void split_device_time(const struct timing *self, struct step *step)
{
    struct reading_head device = head_at(self->device, step->paced.from),
                        host = head_at(&self->segment->host, step->paced.from);
    bool follows_sync = false;
    for (int64_t time = step->paced.from, until; time < step->paced.to; time = until) {
        until = step->paced.to;
        unsigned work = mask_at(&device, time, &until), doing = mask_at(&host, time, &until);
        follows_sync = (follows_sync && !work) || doing >> WORK_OTHER & 1;
        enum step_part part = work >> WORK_COMPUTE & 1         ? PART_COMPUTE
                              : work >> WORK_COMMUNICATION & 1 ? PART_COMMUNICATION
                              : work >> WORK_COPY & 1          ? PART_COPY
                              : work                           ? PART_COMPUTE
                              : doing >> WORK_COPY & 1         ? IDLE_FOR_INPUT
                              : !doing                         ? IDLE_UNTRACED
                              : follows_sync                   ? IDLE_AFTER_SYNC
                                                               : IDLE_FOR_LAUNCH;
        step->parts[part] += until - time;
    }
}

static void split_host_time(const struct timing *self, struct step *step)
{
    struct reading_head phases = head_at(&self->phases, step->paced.from),
                        host = head_at(&self->segment->host, step->paced.from);
    for (int64_t time = step->paced.from, until; time < step->paced.to; time = until) {
        until = step->paced.to;
        unsigned phase = mask_at(&phases, time, &until), doing = mask_at(&host, time, &until);
        enum step_part part = doing >> WORK_COPY & 1                  ? HOST_INPUT
                              : phase >> WORK_COPY & 1                ? HOST_OPTIMIZER
                              : doing && !(doing >> WORK_COMPUTE & 1) ? PART_COMMUNICATION
                              : phase >> WORK_COMPUTE & 1             ? HOST_BACKWARD
                              : doing                                 ? HOST_FORWARD
                                                                      : HOST_UNTRACED;
        step->parts[part] += until - time;
    }
}

static int64_t busy_in(const struct activity *activity, struct span span)
{
    struct busy_time time = {0};
    activity_add_busy_time(activity, span, &time);
    return time.busy_ns;
}

static void split_time(const struct timing *self, struct step *step)
{
    struct busy_time phases = {0};
    activity_add_busy_time(&self->phases, step->paced, &phases);
    step->warm_up_ns = phases.work_ns[WORK_OTHER];
    (self->device ? split_device_time : split_host_time)(self, step);
}

/* Without launch links, as on a TPU, a step's work is what ran during it. */
static void time_step(const struct timing *self, struct step *step, struct step_work *work,
                      const struct step *previous)
{
    struct activity input = activity_seal(&work->input, NO_ATOM),
                    launched = activity_seal(&work->launched, NO_ATOM);
    step->input_ns = step->starved_ns = busy_in(&input, step->span);
    for (size_t i = 0; self->device && i + 1 < input.count; i += 2)
        step->starved_ns -=
            busy_in(self->device, (struct span){input.times[i], input.times[i + 1]});
    step->device_ns = launched.count ? busy_in(&launched, self->segment->extent)
                      : self->device ? busy_in(self->device, step->span)
                                     : 0;
    step->paced = span_clip(step->span, self->segment->recorded);
    if (previous && previous->span.to <= step->span.from)
        step->paced.from = MAX(step->paced.from, previous->paced.to);
    step->paced.to = MAX(MAX(step->paced.to, step->paced.from),
                         launched.count ? launched.times[launched.count - 1] : INT64_MIN);
    split_time(self, step);
    activity_free(&input);
    activity_free(&launched);
}

void time_steps(struct segment *segment, const struct detail *detail)
{
    struct timing self = {segment, detail,
                          allocate_zeroed(segment->steps.count, sizeof *self.work)};
    unite_devices(&self);
    vector_each (track, &segment->tracks)
        collect_track(&self, track);
    collect_launched(&self);
    self.phases = activity_seal(&self.phase_draft, NO_ATOM);
    for (size_t i = 0; i < segment->steps.count; i++)
        time_step(&self, &segment->steps.items[i], &self.work[i],
                  i ? &segment->steps.items[i - 1] : NULL);
    segment->whole = (struct step){-1, .span = segment->recorded, .paced = segment->recorded};
    if (!segment->steps.count)
        split_time(&self, &segment->whole);
    segment->whole.input_ns = segment->whole.starved_ns =
        segment->whole.parts[IDLE_FOR_INPUT] + segment->whole.parts[HOST_INPUT];
    activity_free(&self.phases);
    activity_free(&self.all_devices);
    free(self.work);
}

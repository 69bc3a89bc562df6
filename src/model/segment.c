#include "sealing.h"

#include <proftop/base/sort.h>
#include <proftop/model/lane.h>
#include <proftop/model/op_index.h>

struct device_draft {
    atom name;
    struct activity_draft activity;
};

typedef VECTOR(struct device_draft) device_draft_list;

static bool step_before(const struct step *a, const struct step *b, const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

DEFINE_SORT(sort_steps, struct step, step_before)

static struct activity_draft *activity_of(device_draft_list *devices, atom name)
{
    vector_each (device, devices)
        if (device->name == name)
            return &device->activity;
    vector_push(devices, (struct device_draft){.name = name});
    return &vector_last(devices)->activity;
}

/* WORK_KINDS for what says nothing about being busy, such as a range around a whole step. */
static enum work work_of(const struct op *op)
{
    if (op->side != SIDE_DEVICE && op->side != SIDE_HOST)
        return WORK_KINDS;
    if (op->role == ROLE_STEP || op->role == ROLE_ANNOTATION)
        return WORK_KINDS;
    if (op->role == ROLE_COPY || op->role == ROLE_INPUT)
        return WORK_COPY;
    return op->role == ROLE_COMMUNICATION ? WORK_COMMUNICATION : WORK_COMPUTE;
}

static void summarise_activity(struct segment *segment, const struct draft *draft,
                               const uint32_t *order)
{
    device_draft_list devices = {0};
    struct activity_draft host = {0}, *current = &host;
    for (uint32_t i = 0, track = NO_INDEX; i < draft->count; i++) {
        uint32_t slice = order[i];
        if (draft->track[slice] != track) {
            track = draft->track[slice];
            const struct track *entered = &draft->tracks.items[track];
            current =
                entered->kind == TRACK_STREAM ? activity_of(&devices, entered->device) : &host;
        }
        enum work work = work_of(&draft->ops.items[draft->op[slice]]);
        if (work != WORK_KINDS)
            activity_draft_add(current, work,
                               (struct span){draft->start[slice], draft->end[slice]});
    }
    segment->host = activity_seal(&host, NO_ATOM);
    vector_each (device, &devices)
        vector_push(&segment->devices, activity_seal(&device->activity, device->name));
    vector_free(&devices);
}

static void summarise_times(struct segment *segment, const struct draft *draft)
{
    struct span recorded = draft->continues, partial = NO_SPAN;
    for (size_t slice = 0; slice < draft->count; slice++) {
        const struct op *op = &draft->ops.items[draft->op[slice]];
        struct span span = {draft->start[slice], draft->end[slice]};
        bool outlasts = !span_is_empty(draft->recording) && span.to > draft->recording.to;
        if (op->role == ROLE_STEP)
            vector_push(&segment->steps, (struct step){op->step, span, outlasts});
        span.to += span.to == span.from;
        if (op->role == ROLE_STEP && outlasts) {
            partial = span_hull(partial, span);
            span.to = span.from + 1;
        }
        recorded = span_hull(recorded, span);
        segment->slice_count += draft->tracks.items[draft->track[slice]].kind != TRACK_INSTANTS;
    }
    vector_each (counter, &draft->counters)
        vector_each (reading, &counter->readings)
            recorded = span_hull(recorded, (struct span){reading->time, reading->time + 1});
    segment->recorded = recorded;
    segment->extent = span_hull(recorded, partial);
    sort_steps(segment->steps.items, segment->steps.count, NULL);
}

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
    detail->amount = rearrange(detail->amount, sizeof *detail->amount, position, count);
    draft->start = draft->end = NULL;
    draft->op = draft->track = NULL;
    draft->where = NULL;
    vector_each (link, &detail->links_by_source)
        *link = (struct link){position[link->from], position[link->to]};
    vector_each (point, &draft->flow_points)
        if (point->slice != NO_INDEX)
            point->slice = position[point->slice];
    free(nesting->position);
}

static void seal_counters(struct detail *detail, struct draft *draft)
{
    vector_each (counter, &draft->counters) {
        if (counter->readings.count) {
            counter_seal(counter);
            vector_push(&detail->counters, *counter);
        } else {
            counter_free(counter);
        }
    }
    draft->counters.count = 0;
}

struct sealed segment_seal(struct draft *draft, warning_list *warnings)
{
    struct segment *segment = allocate_zeroed(1, sizeof *segment);
    struct detail *detail = allocate_zeroed(1, sizeof *detail);
    segment->references = detail->references = 1;

    pair_edges(draft, &detail->rare, warnings);
    struct nesting nesting = nest_slices(draft, detail, warnings);
    summarise_times(segment, draft);
    summarise_activity(segment, draft, nesting.order);
    detail->amount = attribute_launches(draft, &nesting, &detail->links_by_source);
    merge_only_children(draft, &nesting);
    lay_out(detail, draft, &nesting);

    link_flows(draft, detail);
    index_links(detail);
    lane_index_build(detail);
    op_index_build(detail, draft->ops.count, 0);
    seal_counters(detail, draft);

    vector_copy(&segment->ops, &draft->ops);
    vector_each (track, &draft->tracks)
        if (track->lane_count)
            vector_push(&segment->tracks, *track);
    segment->totals = duplicate(detail->op_index.tree, draft->ops.count, sizeof *segment->totals);
    segment->detail_bytes = detail_bytes(detail);
    draft_free(draft);
    return (struct sealed){segment, detail};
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
    vector_each (device, &segment->devices)
        activity_free(device);
    vector_free(&segment->devices);
    activity_free(&segment->host);
    free(segment);
}

const struct track *segment_track_of_lane(const struct segment *segment, uint32_t lane)
{
    const struct track *track = segment->tracks.items;
    while (lane >= track->first_lane + track->lane_count)
        track++;
    return track;
}

int64_t detail_last_quiet_time(const struct detail *detail)
{
    int64_t time = -TIME_LIMIT;
    for (uint32_t lane = 0; lane < detail_lane_count(detail); lane++)
        time = MAX(time, detail->start[lane_slices(detail, lane).end - 1]);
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

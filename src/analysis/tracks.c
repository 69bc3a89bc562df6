#include <proftop/analysis/tracks.h>

#include <proftop/base/sort.h>

#include <math.h>

static bool track_before(const struct run_track *left, const struct run_track *right,
                         const void *context)
{
    (void)context;
    const struct track *a = &left->track, *b = &right->track;
    int order = ORDER_OF(left->worker, right->worker);
    order = order ? order : ORDER_OF(!a->device, !b->device);
    order = order ? order : atom_compare(a->device, b->device);
    order = order ? order : ORDER_OF(a->process_order, b->process_order);
    order = order ? order : atom_compare(a->process_name, b->process_name);
    order = order ? order : ORDER_OF(a->process, b->process);
    order = order ? order : ORDER_OF(a->kind == TRACK_ASYNC, b->kind == TRACK_ASYNC);
    order = order ? order : ORDER_OF(a->thread_order, b->thread_order);
    order = order ? order : atom_compare(a->name, b->name);
    order = order ? order : ORDER_OF(a->thread, b->thread);
    return order ? order < 0 : a->kind < b->kind;
}

static bool counter_before(const struct run_counter *a, const struct run_counter *b,
                           const void *context)
{
    (void)context;
    return a->worker != b->worker ? a->worker < b->worker : atom_compare(a->name, b->name) < 0;
}

DEFINE_SORT(sort_tracks, struct run_track, track_before)
DEFINE_SORT(sort_counters, struct run_counter, counter_before)

run_track_list run_tracks(const struct run *run, struct scope scope)
{
    run_track_list tracks = {0};
    struct map known = {0};
    vector_each (part, &run->parts) {
        if (!scope_has_part(scope, part))
            continue;
        vector_each (track, &part->segment->tracks) {
            struct map_key key = {(uint64_t)part->worker << 8 | track->kind,
                                  (uint64_t)track->process, (uint64_t)track->thread};
            struct run_track *merged =
                keyed_item(&tracks, &known, key, (struct run_track){part->worker, *track});
            uint32_t lanes = MAX(merged->track.lane_count, track->lane_count);
            merged->track = *track;
            merged->track.lane_count = lanes;
        }
    }
    map_free(&known);
    sort_tracks(tracks.items, tracks.count, NULL);
    return tracks;
}

const struct track *part_track(const struct part *part, const struct run_track *wanted)
{
    if (part->worker != wanted->worker)
        return NULL;
    vector_each (track, &part->segment->tracks)
        if (track->thread == wanted->track.thread && track->process == wanted->track.process &&
            track->kind == wanted->track.kind)
            return track;
    return NULL;
}

run_counter_list run_counters(const struct run *run, struct scope scope)
{
    run_counter_list counters = {0};
    struct map known = {0};
    vector_each (part, &run->parts) {
        if (!part->detail || !scope_has_part(scope, part))
            continue;
        vector_each (counter, &part->detail->counters) {
            struct map_key key = {part->worker, (uint64_t)counter->process, counter->name};
            struct run_counter *merged =
                keyed_item(&counters, &known, key,
                           (struct run_counter){part->worker, counter->process, counter->name,
                                                counter->in_bytes, NAN, NAN});
            merged->lowest = fmin(merged->lowest, counter->lowest);
            merged->highest = fmax(merged->highest, counter->highest);
        }
    }
    map_free(&known);
    sort_counters(counters.items, counters.count, NULL);
    return counters;
}

void counter_by_column(const struct run *run, const struct run_counter *wanted, struct span view,
                       int count, double *columns)
{
    for (int column = 0; column < count; column++)
        columns[column] = NAN;
    vector_each (part, &run->parts) {
        if (!part->detail || part->worker != wanted->worker ||
            !span_overlaps(view, part_recorded(part)))
            continue;
        vector_each (counter, &part->detail->counters) {
            if (counter->name != wanted->name || counter->process != wanted->process)
                continue;
            for (int column = 0; column < count; column++) {
                struct span window =
                    span_clip(span_column(view, column, count), part_recorded(part));
                columns[column] =
                    fmax(columns[column], counter_peak(counter, part_local(part, window)));
            }
        }
    }
}

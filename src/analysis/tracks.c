#include <proftop/analysis/tracks.h>

#include <proftop/base/sort.h>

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

DEFINE_SORT(sort_tracks, struct run_track, track_before)

run_track_list run_tracks(const struct run *run, struct scope scope)
{
    run_track_list tracks = {0};
    struct map known = {0};
    vector_each (tile, &run->tiles) {
        if (!scope_has_tile(scope, tile))
            continue;
        vector_each (track, &tile->segment->tracks) {
            struct map_key key = {(uint64_t)tile->worker << 8 | track->kind,
                                  (uint64_t)track->process, (uint64_t)track->thread};
            struct run_track *merged =
                keyed_item(&tracks, &known, key, (struct run_track){tile->worker, *track});
            uint32_t lanes = MAX(merged->track.lane_count, track->lane_count);
            merged->track = *track;
            merged->track.lane_count = lanes;
        }
    }
    map_free(&known);
    sort_tracks(tracks.items, tracks.count, NULL);
    return tracks;
}

const struct track *tile_track(const struct tile *tile, const struct run_track *wanted)
{
    if (tile->worker != wanted->worker)
        return NULL;
    vector_each (track, &tile->segment->tracks)
        if (track->thread == wanted->track.thread && track->process == wanted->track.process &&
            track->kind == wanted->track.kind)
            return track;
    return NULL;
}

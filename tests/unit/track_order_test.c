/* A run's tracks: which are one, and in what order they stand. */
#include "../support/collage.h"

#include <proftop/analysis/tracks.h>

/* A tile of 100 ns with that one track. */
static void add_track(struct collage *collage, struct run_track track, int64_t offset)
{
    collage_op(collage, "op", 0, 100);
    collage_tile(collage, track.worker, offset)->tracks.items[0] = track.track;
}

static run_track_list tracks_in(const struct collage *collage, struct span window)
{
    run_track_list tracks = run_tracks(&collage->run, (struct scope){window});
    until_test_ends(tracks.items, free);
    return tracks;
}

TEST(each_key_of_the_track_order_outranks_the_next)
{
    atom a = atom_from("a"), b = atom_from("b");
    /* The first of each pair stands above the second, against what the next key says. */
    const struct run_track pairs[][2] = {
        {{0, {.thread = 1}}, {1, {.device = a}}},
        {{0, {.device = a, .thread = 1}}, {0, {.device = NO_ATOM}}},
        {{0, {.device = a, .process_order = 1, .thread = 1}}, {0, {.device = b}}},
        {{0, {.process_name = b, .thread = 1}}, {0, {.process_order = 1, .process_name = a}}},
        {{0, {.process_name = a, .process = 1}}, {0, {.process_name = b}}},
        {{0, {TRACK_ASYNC}}, {0, {.process = 1}}},
        {{0, {TRACK_STEPS, .thread_order = 1}}, {0, {TRACK_ASYNC}}},
        {{0, {.name = b, .thread = 1}}, {0, {.thread_order = 1, .name = a}}},
        {{0, {.name = a, .thread = 1}}, {0, {.name = b}}},
        {{0, {TRACK_PYTHON}}, {0, {TRACK_THREAD, .thread = 1}}},
        {{0, {TRACK_THREAD}}, {0, {TRACK_PYTHON}}},
        {{0, {TRACK_NOTES}}, {1, {TRACK_STREAM}}},
        {{0, {TRACK_NOTES}}, {1, {TRACK_NOTES}}},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(pairs); i++) {
        const struct run_track *pair = pairs[i / 2];
        struct collage *collage = collage_new();
        add_track(collage, pair[i % 2], 0);
        add_track(collage, pair[1 - i % 2], 0);
        run_track_list tracks = tracks_in(collage, ALL_TIME);
        assert_int_equal(tracks.count, 2);
        const struct tile *upper = &collage->run.tiles.items[i % 2];
        assert_ptr_equal(tile_track(upper, &tracks.items[0]), upper->segment->tracks.items);
        assert_null(tile_track(upper, &tracks.items[1]));
    }
}

TEST(a_track_has_its_latest_name_and_the_most_lanes_of_the_tiles_in_scope)
{
    struct collage *collage = collage_new();
    add_track(collage, (struct run_track){0, {.name = atom_from("old"), .lane_count = 3}}, 0);
    add_track(collage, (struct run_track){0, {.name = atom_from("new"), .lane_count = 2}}, 100);
    run_track_list tracks = tracks_in(collage, ALL_TIME);
    assert_int_equal(tracks.count, 1);
    assert_string_equal(atom_text(tracks.items[0].track.name), "new");
    assert_int_equal(tracks.items[0].track.lane_count, 3);
    assert_int_equal(tracks_in(collage, (struct span){100, 200}).items[0].track.lane_count, 2);
}

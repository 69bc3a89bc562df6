/* Finding slices across tiles, some of which are not in memory. */
#include "../support/collage.h"

#include <proftop/analysis/search.h>

enum { TILES = 5 };

/* Tiles that overlap in part, and are so dense that many slices start together. */
static const struct run *crowded_run(struct random *random)
{
    struct collage *collage = collage_new();
    for (uint32_t tile = 0; tile < TILES; tile++) {
        for (int thread = 1; thread <= 2; thread++) {
            for (int64_t at = 0, end; at < 12; at = end + random_between(random, 0, 1)) {
                const char *name = random_chance(random, 2) ? "hit" : "miss";
                end = at + random_between(random, 1, 4);
                collage_slice(collage, thread, (struct op){atom_from(name), .side = SIDE_HOST}, at,
                              end);
            }
        }
        collage_tile(collage, tile % 2, 100 + tile / 2 * 10);
    }
    return &collage->run;
}

/* By start, then by tile, then by index. */
static int64_t place_of(const struct run *run, struct slice_ref ref)
{
    return ref_span(ref).from * 1000 + (ref.tile - run->tiles.items) * 100 + ref.slice;
}

static struct slice_ref plain_next(const struct run *run, const bool *workers, int64_t place,
                                   int direction)
{
    struct slice_ref best = NO_SLICE;
    int64_t nearest = INT64_MAX;
    vector_each (tile, &run->tiles) {
        for (struct slice_ref ref = {tile, 0}; ref.slice < tile->detail->count; ref.slice++) {
            int64_t distance = (place_of(run, ref) - place) * direction;
            if ((!workers || workers[tile->worker]) && ref_op(ref)->name == atom_from("hit") &&
                distance > 0 && distance < nearest) {
                best = ref;
                nearest = distance;
            }
        }
    }
    return best;
}

static void check_every_start(const struct run *run, const bool *workers, int direction)
{
    struct op_choice choice = {collage_pattern("hit")};
    for (int64_t time = 98; time < 140; time++) {
        int64_t place = time * 1000 + (direction > 0 ? -1 : 999);
        assert_true(ref_equals(search_next(run, workers, &choice, NO_SLICE, time, direction),
                               plain_next(run, workers, place, direction)));
    }
    vector_each (tile, &run->tiles)
        for (struct slice_ref ref = {tile, 0}; ref.slice < tile->detail->count; ref.slice++)
            assert_true(ref_equals(search_next(run, workers, &choice, ref, 0, direction),
                                   plain_next(run, workers, place_of(run, ref), direction)));
}

TEST(the_next_match_among_several_tiles_equals_a_plain_scan)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        const struct run *run = crowded_run(&(struct random){seed});
        const bool *workers = seed ? NULL : (const bool[]){false, true};
        check_every_start(run, workers, 1);
        check_every_start(run, workers, -1);
    }
}

/* Tiles of 100 ns at 1000, 2000 and 3000. The middle one is worker 1's, and alone has "rare". */
static struct run *three_captures(void)
{
    struct collage *collage = collage_new();
    struct op op = {atom_from("aten::mm"), .label = atom_from("product"), .side = SIDE_HOST};
    for (int tile = 0; tile < 3; tile++) {
        collage_op(collage, tile == 1 ? "rare" : "other", 0, 5);
        collage_slice(collage, 1, op, 10, tile ? 50 : 40);
        collage_slice(collage, 1, op, 90, 100);
        collage_tile(collage, tile == 1, 1000 + 1000 * tile);
    }
    return &collage->run;
}

TEST(a_search_stops_at_a_dropped_tile_that_may_hold_the_next_match)
{
    struct run *run = three_captures();
    run->tiles.items[1].detail = NULL;
    static const struct {
        const char *name;
        int64_t time;
        int direction, tile;
        uint32_t slice;
    } cases[] = {
        {"mm", 1090, 1, 0, 2},         {"mm", 1091, 1, 1, NO_INDEX}, {"mm", 2099, 1, 1, NO_INDEX},
        {"mm", 2100, 1, 2, 1},         {"mm", 3010, -1, 2, 1},       {"mm", 3009, -1, 1, NO_INDEX},
        {"mm", 2000, -1, 1, NO_INDEX}, {"mm", 1999, -1, 0, 2},       {"other", 1001, 1, 2, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct op_choice choice = {collage_pattern(cases[i].name)};
        struct slice_ref found =
            search_next(run, NULL, &choice, NO_SLICE, cases[i].time, cases[i].direction);
        assert_ptr_equal(found.tile, &run->tiles.items[cases[i].tile]);
        assert_int_equal(found.slice, cases[i].slice);
    }
}

TEST(matches_are_counted_by_name_or_label_or_row_without_their_slices)
{
    struct run *run = three_captures();
    run->tiles.items[0].detail = NULL;
    struct op_choice by_name = {collage_pattern("aten")}, by_label = {collage_pattern("product")};
    struct op_choice by_row = {.row = &(struct op_row){SIDE_HOST, .name = atom_from("other")}};
    assert_int_equal(count_chosen(run, NULL, &by_name).count, 6);
    assert_int_equal(count_chosen(run, (const bool[]){true, false}, &by_label).count, 4);
    assert_int_equal(count_chosen(run, NULL, &by_row).count, 2);
    assert_true(is_complete(count_chosen(run, NULL, &by_name).completeness));
}

TEST(an_op_that_never_ran_in_a_tile_is_not_chosen_there)
{
    struct run *run = three_captures();
    run->files.items[1].segments.items[0].segment->totals[0].count = 0;
    assert_null(ops_chosen_in(&run->tiles.items[1], &(struct op_choice){collage_pattern("rare")}));
}

TEST(the_longest_match_is_the_first_of_its_length_in_the_scope)
{
    struct run *run = three_captures();
    struct op_choice choice = {collage_pattern("mm")};
    struct scope first_worker = {ALL_TIME, (const bool[]){true, false}};
    assert_span_is(ref_span(search_longest(run, (struct scope){ALL_TIME}, &choice).slice), 2010,
                   2050);
    assert_span_is(ref_span(search_longest(run, first_worker, &choice).slice), 3010, 3050);
    struct search_result result = search_longest(run, (struct scope){{1050, 2010}}, &choice);
    assert_span_is(ref_span(result.slice), 1090, 1100);
    assert_null(search_longest(run, (struct scope){{1050, 1090}}, &choice).slice.tile);
}

TEST(a_dropped_file_is_a_loss_to_a_search_only_if_the_op_ran_in_it)
{
    struct run *run = three_captures();
    run->tiles.items[1].detail = NULL;
    struct scope all = {ALL_TIME};
    struct search_result result =
        search_longest(run, all, &(struct op_choice){collage_pattern("mm")});
    assert_span_is(ref_span(result.slice), 3010, 3050);
    assert_int_equal(result.completeness.dropped_files, 1);
    assert_true(is_complete(
        completeness_of_choice(run, all, &(struct op_choice){collage_pattern("other")})));
    run->tiles.items[0].detail = NULL;
    assert_true(is_complete(completeness_of_choice(run, (struct scope){{0, 2000}},
                                                   &(struct op_choice){collage_pattern("rare")})));
}

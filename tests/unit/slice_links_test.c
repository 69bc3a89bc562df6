/* The ways from one slice to another, and what a lane shows in each column. */
#include "../support/collage.h"

#include <inttypes.h>
#include <proftop/analysis/slices.h>

static struct slice_ref slice_named(const struct run *run, const char *name)
{
    vector_each (tile, &run->tiles)
        for (struct slice_ref ref = {tile, 0}; tile->detail && ref.slice < tile->detail->count;
             ref.slice++)
            if (ref_op(ref)->name == atom_from(name))
                return ref;
    assert_string_equal(name, "the name of a slice");
    return NO_SLICE;
}

static const char *name_of(struct slice_ref ref)
{
    return ref.tile ? atom_text(ref_op(ref)->name) : "none";
}

static const struct run *linked_run(void)
{
    struct collage *collage = collage_new();
    uint32_t late = collage_kernel(collage, "late", 220, 230);
    uint32_t early = collage_kernel(collage, "early", 210, 220);
    uint32_t first = collage_kernel(collage, "first", 200, 210);
    uint32_t own = collage_kernel(collage, "own", 240, 250);
    uint32_t backward = collage_op(collage, "backward", 150, 160);
    uint32_t outer = collage_op(collage, "outer", 0, 100);
    uint32_t inner = collage_op(collage, "inner", 10, 50);
    uint32_t call = collage_op(collage, "call", 20, 30);
    uint32_t forward = collage_op(collage, "forward", 110, 120);
    uint32_t graph = collage_op(collage, "graph", 130, 140);
    collage_op(collage, "leaf", 60, 70);
    collage_link(collage, call, late);
    collage_link(collage, call, early);
    collage_link(collage, outer, backward);
    collage_link(collage, inner, collage_op(collage, "callback", 170, 180));
    collage_link(collage, forward, collage_op(collage, "gradient", 180, 190));
    collage_link(collage, graph, own);
    /* The next track's launch lies within "outer" in time, but not on its thread. */
    struct op beside = {atom_from("beside"), .side = SIDE_HOST};
    collage_link(collage, collage_slice(collage, 2, beside, 5, 6), first);
    collage_tile(collage, 3, 1000);
    return &collage->run;
}

TEST(a_slice_leads_to_its_parent_and_its_cause_and_its_first_effect)
{
    static const char *const cases[][4] = {
        {"outer", "none", "none", "early"},      {"inner", "outer", "none", "early"},
        {"call", "inner", "none", "early"},      {"leaf", "outer", "none", "none"},
        {"forward", "none", "none", "gradient"}, {"gradient", "none", "forward", "none"},
        {"graph", "none", "none", "own"},        {"late", "none", "call", "none"},
        {"first", "none", "beside", "none"},     {"beside", "none", "none", "first"},
    };
    const struct run *run = linked_run();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct slice_ref ref = slice_named(run, cases[i][0]);
        assert_string_equal(name_of(ref_parent(ref)), cases[i][1]);
        assert_string_equal(name_of(ref_cause(ref)), cases[i][2]);
        assert_string_equal(name_of(ref_effect(ref)), cases[i][3]);
    }
}

TEST(the_effect_of_a_slice_may_be_launched_by_it_or_right_below_it)
{
    struct collage *collage = collage_new();
    uint32_t outer = collage_op(collage, "outer", 0, 50);
    collage_link(collage, outer, collage_kernel(collage, "own", 100, 110));
    collage_link(collage, collage_op(collage, "a", 1, 2),
                 collage_kernel(collage, "later", 110, 120));
    collage_op(collage, "second", 50, 90);
    uint32_t call = collage_op(collage, "b", 51, 52);
    collage_link(collage, call, collage_kernel(collage, "below", 120, 130));
    collage_link(collage, call, collage_op(collage, "callback", 95, 96));
    collage_tile(collage, 0, 0);
    assert_string_equal(name_of(ref_effect(slice_named(&collage->run, "outer"))), "own");
    assert_string_equal(name_of(ref_effect(slice_named(&collage->run, "second"))), "below");
}

TEST(of_effects_that_start_together_the_first_launched_is_taken)
{
    struct collage *collage = collage_new();
    struct op beside = {atom_from("beside"), .side = SIDE_DEVICE};
    collage_op(collage, "outer", 0, 50);
    uint32_t first = collage_op(collage, "a", 1, 2), second = collage_op(collage, "b", 3, 4);
    collage_link(collage, first, collage_kernel(collage, "first", 100, 110));
    collage_link(collage, second, collage_slice(collage, 8, beside, 100, 120));
    collage_tile(collage, 0, 0);
    assert_string_equal(name_of(ref_effect(slice_named(&collage->run, "outer"))), "first");
}

TEST(a_slices_lane_is_counted_from_the_top_of_its_track)
{
    struct run_lane lane = ref_lane(slice_named(linked_run(), "call"));
    assert_int_equal(lane.track.worker, 3);
    assert_int_equal(lane.track.track.thread, 1);
    assert_int_equal(lane.depth, 2);
}

/* Thread 1 of worker 0 is recorded at 1000..1100 and 1100..1200, and nests only in the second. */
static struct run *lane_in_two_tiles(void)
{
    struct collage *collage = collage_new();
    collage_kernel(collage, "kernel", 0, 100);
    collage_op(collage, "a", 10, 20);
    collage_op(collage, "b", 70, 100);
    collage_slice(collage, 2, (struct op){atom_from("beside"), .side = SIDE_HOST}, 0, 100);
    collage_tile(collage, 0, 1000);
    collage_op(collage, "foreign", 0, 200);
    collage_tile(collage, 1, 1000);
    collage_op(collage, "c", 0, 30);
    collage_op(collage, "nested", 5, 10);
    collage_op(collage, "d", 60, 100);
    collage_tile(collage, 0, 1100);
    return &collage->run;
}

static const char *cells_in(const struct run *run, struct run_lane lane, struct span view,
                            int count)
{
    struct lane_cell cells[5];
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        cells[i] = (struct lane_cell){.busy_ns = -1};
    lane_by_column(run, &lane, view, count, cells);
    assert_int_equal(cells[count].busy_ns, -1);
    struct buffer text = {0};
    for (int i = 0; i < count; i++)
        buffer_printf(&text, "%s %" PRId64 "/%" PRId64 "%s|", name_of(cells[i].dominant),
                      cells[i].dominant_ns, cells[i].busy_ns, cells[i].dropped ? " dropped" : "");
    return collage_text(&text);
}

TEST(a_lanes_cell_adds_up_its_tiles_and_names_the_slice_with_most_time)
{
    struct run *run = lane_in_two_tiles();
    struct run_lane top = ref_lane(slice_named(run, "a"));
    struct run_lane below = ref_lane(slice_named(run, "nested"));
    assert_string_equal(cells_in(run, top, (struct span){1000, 1120}, 4),
                        "a 10/10|none 0/0|b 20/20|c 20/30|");
    assert_string_equal(cells_in(run, top, (struct span){1050, 1150}, 1), "b 30/60|");
    assert_string_equal(cells_in(run, below, (struct span){1000, 1200}, 2), "none 0/0|nested 5/5|");
    run->tiles.items[2].detail = NULL;
    assert_string_equal(cells_in(run, top, (struct span){1000, 1200}, 2),
                        "b 30/40|none 0/0 dropped|");
}

TEST(a_lane_is_walked_across_its_tiles_in_both_directions)
{
    struct run *run = lane_in_two_tiles();
    struct run_lane lane = ref_lane(slice_named(run, "a"));
    static const char *const order[] = {"none", "a", "b", "c", "d", "none"};
    for (size_t i = 1; i + 1 < COUNT_OF(order); i++) {
        struct slice_ref from = slice_named(run, order[i]);
        int64_t start = ref_span(from).from;
        assert_string_equal(name_of(lane_neighbour(run, &lane, from, 0, 1)), order[i + 1]);
        assert_string_equal(name_of(lane_neighbour(run, &lane, from, 0, -1)), order[i - 1]);
        assert_string_equal(name_of(lane_neighbour(run, &lane, NO_SLICE, start, 1)), order[i]);
        assert_string_equal(name_of(lane_neighbour(run, &lane, NO_SLICE, start, -1)), order[i - 1]);
    }
    run->tiles.items[0].detail = NULL;
    assert_string_equal(name_of(lane_neighbour(run, &lane, NO_SLICE, 0, 1)), "c");
}

TEST(a_slice_carries_over_to_the_tile_that_shares_its_segment)
{
    const struct run *run = lane_in_two_tiles();
    struct tile tiles[] = {run->tiles.items[1], run->tiles.items[2]};
    struct run later = {.tiles = {tiles, COUNT_OF(tiles)}};
    struct slice_ref carried = ref_carry_over(slice_named(run, "d"), &later);
    assert_ptr_equal(carried.tile, &tiles[1]);
    assert_string_equal(name_of(carried), "d");
    assert_null(ref_carry_over(slice_named(run, "a"), &later).tile);
    assert_null(ref_carry_over(NO_SLICE, &later).tile);
}

/* Where files go on the run clock, and which only repeat another in a poorer form. */
#include "../support/notated_run.h"

/* A time in 2001, in microseconds: the earliest that is taken for a date. */
#define EPOCH_US INT64_C(1000000000000000)

static int64_t offset_of(const struct run *run, const struct run_file *file)
{
    vector_each (tile, &run->tiles)
        if (&run->files.items[tile->file] == file)
            return tile->offset;
    return INT64_MIN;
}

#define UNANCHORED "it has no wall-clock anchor, so it is placed by "

TEST(a_file_without_an_anchor_is_placed_by_the_best_hint)
{
    struct run *run = new_run();
    struct run_file *dated = with_base(add_dated_file(run, "dated", 0, EPOCH_US * US), 5),
                    *based = with_base(add_file(run, "based", 1, "T1: op@5-10"), BASE),
                    *cut = add_file(run, "cut", 2, "T1: op@1-10"),
                    *written = add_file(run, "written", 3, "T1: op@1-10"),
                    *bare = add_file(run, "bare", 4, "T1: op@2-10"),
                    *wild =
                        with_base(add_file(run, "wild", 5, "T1: op@2-10"), TIME_LIMIT - 10 * US),
                    *growing = add_file(run, "growing", 6, "T1: op@1-10");
    with_base(add_file(run, "later", 7, "T1: op@5-10"), BASE + MS);
    add_file(run, "empty", 8, "");
    written->facts.format = bare->facts.format = wild->facts.format = atom_from("other");
    written->facts.written_ns = BASE + 50 * US;
    wild->facts.written_ns = TIME_LIMIT;
    growing->is_growing = true;
    run_assemble(run);
    assert_true(run->on_epoch);
    assert_int_equal(offset_of(run, dated), 0);
    assert_int_equal(offset_of(run, based), BASE);
    assert_int_equal(offset_of(run, cut), BASE);
    assert_int_equal(offset_of(run, written), BASE + 40 * US);
    assert_int_equal(offset_of(run, bare), BASE + 3 * US);
    assert_int_equal(offset_of(run, wild), 0);
    assert_int_equal(offset_of(run, growing), BASE);
    assert_string_equal(warnings_of(run),
                        "this looks like several experiments, not one run: the captures are over a "
                        "week apart\n"
                        "cut: " UNANCHORED "the time base of the other files\n"
                        "written: " UNANCHORED "when it was written\n"
                        "bare: " UNANCHORED "the start of another file\n"
                        "wild: " UNANCHORED "its own timestamps\n");
}

TEST(times_from_2001_on_are_an_anchor_by_themselves)
{
    for (int64_t earlier = 0; earlier <= 1; earlier++) {
        struct run *run = new_run();
        add_dated_file(run, "first", 0, EPOCH_US * US - earlier)->facts.base_ns = 77;
        add_dated_file(run, "second", 1, EPOCH_US * US + MS)->facts.is_sampled_by_viewer = earlier;
        struct run_file *bare = add_file(run, "bare", 2, "T1: op@2-10");
        with_base(add_file(run, "skipped", 3, "T1: op@2-10"), BASE)->status = FILE_SKIPPED;
        with_base(add_file(run, "empty", 4, ""), BASE);
        run_assemble(run);
        assert_int_equal(run->on_epoch, !earlier);
        assert_int_equal(offset_of(run, bare), earlier ? 0 : (EPOCH_US - 2) * US);
    }
}

TEST(a_base_that_would_carry_any_time_out_of_range_is_not_used)
{
    static const struct {
        int64_t base, from;
        bool is_used;
    } cases[] = {{TIME_LIMIT - 10 * US - 1, 0, true},
                 {TIME_LIMIT - 10 * US, 0, false},
                 {-TIME_LIMIT + 5, -5, false},
                 {-TIME_LIMIT + 5, -4, true},
                 {TIME_LIMIT, -MS, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct run *run = new_run();
        with_base(add_dated_file(run, "a", 0, cases[i].from), cases[i].base);
        run_assemble(run);
        assert_int_equal(run->on_epoch, cases[i].is_used);
    }
}

TEST(a_folders_base_anchors_the_files_in_and_below_it_that_have_none)
{
    struct run *run = new_run();
    with_base(add_file(run, "first", 0, "T1: op@0-1"), BASE + 1);
    struct run_file *outside = add_file(run, "b/x", 1, "T1: op@0-1"),
                    *hint = add_file(run, "a/x", 2, "T1: op@0-1"),
                    *below = add_file(run, "a/c/y", 3, "T1: op@0-1"),
                    *own = with_base(add_file(run, "a/z", 4, "T1: op@0-1"), BASE + 2);
    hint->facts.folder_base_ns = BASE;
    run_assemble(run);
    assert_int_equal(offset_of(run, outside), BASE + 1);
    assert_int_equal(offset_of(run, hint), BASE);
    assert_int_equal(offset_of(run, below), BASE);
    assert_int_equal(offset_of(run, own), BASE + 2);
}

#define KEPT "run/x.pb of x.pb in 0, "
#define REPEATED "run/x.json is skipped: it repeats x.pb, run/x.pb of x.pb in 0"

static struct run *xplane_and_replica(const char *path, const char *text)
{
    struct run *run = new_run();
    add_file(run, "run/x.pb", NO_RANK, "T1: op@0-10")->facts.replica = XPLANE_ORIGINAL;
    add_file(run, path, NO_RANK, text)->facts.replica = XPLANE_REPLICA;
    return run;
}

TEST(a_replica_beside_its_xplane_is_skipped_if_it_ends_alike_or_is_of_its_worker)
{
    struct run *run = xplane_and_replica("run/x.json", "T1: op@1-10.999");
    warn(&run->files.items[1].warnings, 0, "moot");
    assert_string_equal(assembled(run), REPEATED);
    assert_string_equal(warnings_of(run), "");
    assert_lacks(assembled(xplane_and_replica("run/x.json", "T1: op@1-11")), "skipped");
    assert_lacks(assembled(xplane_and_replica("fun/x.json", "T1: op@1-10")), "skipped");
    assert_lacks(assembled(xplane_and_replica("x.json", "T1: op@1-10")), "skipped");
    assert_lacks(assembled(xplane_and_replica("run/x.json", NULL)), "skipped");

    run = xplane_and_replica("run/x.json", "T1: op@1-50");
    run->files.items[1].facts.repeats_any_worker = true;
    assert_string_equal(assembled(run), REPEATED);
    for (int alike = 0; alike <= 1; alike++) {
        run = xplane_and_replica("run/x.json", "T1: op@1-50");
        run->files.items[0].facts.worker = atom_from("x.pb");
        run->files.items[1].facts.worker = atom_from(alike ? "x.pb" : "other");
        assert_string_equal(assembled(run), alike ? REPEATED : KEPT "run/x.json of other in 0");
    }
    run = xplane_and_replica("run/x.json", "T1: op@1-10");
    run->files.items[0].facts.replica = STEP_STATS_ORIGINAL;
    assert_lacks(assembled(run), "skipped");
}

TEST(a_whole_replica_that_holds_more_stands_in_for_a_damaged_xplane)
{
    for (int flags = 0; flags < 8; flags++) {
        bool has_more = flags & 1, original_is_cut = flags & 2, replica_is_cut = flags & 4;
        struct run *run =
            xplane_and_replica("run/x.json", has_more ? "T1: op@1-10 op@2-3" : "T1: op@1-10");
        run->files.items[0].status = original_is_cut ? FILE_PARTIAL : FILE_READ;
        run->files.items[1].status = replica_is_cut ? FILE_PARTIAL : FILE_READ;
        assert_string_equal(assembled(run), has_more && original_is_cut && !replica_is_cut
                                                ? "run/x.pb is skipped: damaged, and repeated by "
                                                  "x.json, run/x.json of x.json in 0"
                                                : REPEATED);
    }
}

TEST(a_timeline_repeats_the_step_with_as_many_slices_at_the_same_time)
{
    static const struct example timelines[] = {
        {"T1: op@21-29", "it repeats events"}, {"T1: op@30-39", ""}, {"T1: op@1-9", ""}};
    for (size_t i = 0; i < COUNT_OF(timelines); i++) {
        struct run *run = new_run();
        struct run_file *events = add_file(run, "events", NO_RANK, "T1: op@0-10 op@1-2"),
                        *timeline = add_file(run, "timeline", NO_RANK, timelines[i].notation);
        add_file(run, "unrelated", NO_RANK, "T1: op@0-40");
        add_segment(events, notation_of("T1: op@20-30"));
        events->facts.replica = STEP_STATS_ORIGINAL;
        timeline->facts.replica = STEP_STATS_REPLICA;
        run_assemble(run);
        assert_string_equal(atom_text(timeline->reason), timelines[i].wanted);
    }
}

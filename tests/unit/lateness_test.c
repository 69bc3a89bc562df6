/* Who is late: by collectives, by the work of a pipeline's stages, and by Horovod's ticks. */
#include "../support/sketch.h"

#include <math.h>

#define TAKE_TURNS "No rank is steadily late: they take turns."
#define SLIGHT "No rank keeps the others waiting for long."

/* A rank's part in a collective that ends with that 100 ms, and whose transfer takes 1 ms. */
static void attend(struct sketch *sketch, uint32_t rank, const char *group, int turn,
                   double waited_ms)
{
    int64_t end = 100 * MS * (turn + 1);
    sketch_collective(
        sketch, rank,
        (struct collective){{end - MS - llround(waited_ms * 1e6), end},
                            .facts = {COLLECTIVE_ALL_REDUCE, atom_from(group)},
                            .step = sketch->segments[rank].steps.count ? 10 + turn : NO_STEP});
}

/* `late` is late by so much in each turn, or `other` where that is below zero. */
static void meet(struct sketch *sketch, const char *group, uint32_t other, uint32_t late,
                 const char *late_ms)
{
    for (int turn = 0; *late_ms; turn++) {
        char *rest;
        double ms = strtod(late_ms, &rest);
        attend(sketch, other, group, turn, fmax(ms, 0));
        attend(sketch, late, group, turn, fmax(-ms, 0));
        late_ms = rest;
    }
}

static struct sketch *ranks_with(uint32_t count, const int64_t *parts)
{
    struct sketch *sketch = sketch_of(count, "GPU 0");
    for (uint32_t rank = 0; rank < count; rank++)
        sketch_steps(sketch, rank, 6, parts);
    return sketch;
}

static struct sketch *like_ranks(uint32_t count)
{
    return ranks_with(count, PARTS(50 * MS, 50 * MS));
}

static const struct rank_report *report_of(const struct sketch *sketch)
{
    return &diagnosis_of(sketch)->ranks;
}

TEST(a_rank_is_a_straggler_if_it_is_clearly_late_in_most_steps_by_5_percent)
{
    const char *const cases[][2] = {
        {"", "Cannot tell who is late: no collective matches across ranks."},
        {"20", "Cannot tell who is steadily late from one step."},
        {"20 20", "Cannot tell who is steadily late from 2 matched collectives."},
        {"1 1", "Cannot tell who is steadily late from 2 matched collectives."},
        {"5 5 5", "rank 1 keeps the others waiting 5.00 ms a step."},
        {"-5 -5 -5", "rank 0 keeps the others waiting 5.00 ms a step."},
        {"4.9 4.9 4.9", SLIGHT},
        {"20 20 0", "rank 1 keeps the others waiting 13.3 ms a step."},
        {"20 20 0 0", TAKE_TURNS},
        {"30 2.5 0", "rank 1 keeps the others waiting 10.8 ms a step."},
        {"30 2.4 0", "No rank is steadily late: rank 1 is late once, by 30.0 ms in step 10."},
        {"20 20 -30", "rank 1 keeps the others waiting 13.3 ms a step."},
        {"20 20 -31", TAKE_TURNS},
        {"0 14 6 0", "No rank is steadily late: rank 1 is late once, by 14.0 ms in step 11."},
        {"0 13.9 6.1 0", TAKE_TURNS},
        {"40 -19 0 0", "No rank is steadily late: rank 1 is late once, by 40.0 ms in step 10."},
        {"40 -20 0 0", TAKE_TURNS},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = like_ranks(2);
        meet(sketch, "all", 0, 1, cases[i][0]);
        assert_text(report_of(sketch)->verdict, cases[i][1]);
    }
    assert_text(report_of(like_ranks(1))->verdict,
                "Cannot tell who is late from one rank's trace.");
}

TEST(two_late_steps_are_enough_and_collectives_between_steps_do_not_count)
{
    struct sketch *sketch = like_ranks(2);
    meet(sketch, "all", 0, 1, "20 20 -90");
    for (size_t rank = 0; rank < 2; rank++)
        sketch->segments[rank].collectives.items[2].step = NO_STEP;
    assert_text(report_of(sketch)->verdict, "rank 1 keeps the others waiting 20.0 ms a step.");
}

TEST(without_steps_a_straggler_is_late_in_three_periods_and_costs_its_whole_delay)
{
    const char *const cases[][2] = {
        {"20 20 20", "rank 1 keeps the others waiting 60.0 ms."},
        {"30 30 0", TAKE_TURNS},
        {"60 0 0", "No rank is steadily late: rank 1 is late once, by 60.0 ms."},
        {"20", "Cannot tell who is steadily late from 1 matched collective."},
        {"5 5 5 5 5 5 5 5", "rank 1 keeps the others waiting 40.0 ms."},
        {"5 5 5 5 5 5 5 4", SLIGHT},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = sketch_of(2, "GPU 0");
        for (uint32_t rank = 0; rank < 2; rank++)
            sketch_capture(sketch, rank, PARTS(800 * MS));
        meet(sketch, "all", 0, 1, cases[i][0]);
        assert_text(report_of(sketch)->verdict, cases[i][1]);
        if (i == 0)
            assert_int_equal(report_of(sketch)->waiting_ns, 30 * MS);
    }
}

TEST(a_straggler_waits_at_most_half_as_long_as_its_groups_median)
{
    const struct {
        double second_ms, third_ms;
        const char *others;
    } cases[] = {
        {10, 20, " rank 1 is late too."}, {10.1, 20, ""}, {10, 10, " 2 others are late too."}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = like_ranks(6);
        for (int turn = 0; turn < 3; turn++) {
            double waits[] = {0, cases[i].second_ms, cases[i].third_ms, 20, 20, 60};
            if (turn == 2)
                waits[1] = waits[2] = 0;
            for (uint32_t rank = 0; rank < 6; rank++)
                attend(sketch, rank, "all", turn, waits[rank]);
        }
        assert_text(
            report_of(sketch)->verdict,
            text_printf("rank 0 keeps the others waiting 20.0 ms a step.%s", cases[i].others));
    }
}

TEST(a_rank_that_is_late_for_waiting_in_another_group_is_no_straggler)
{
    const struct {
        const char *waits;
        size_t stragglers;
    } cases[] = {{"10 10 10", 2}, {"10 10 11", 1}, {"40 0 0", 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = like_ranks(3);
        meet(sketch, "a", 1, 0, cases[i].waits);
        meet(sketch, "b", 2, 1, "20 20 20");
        const struct rank_report *report = report_of(sketch);
        assert_int_equal(report->straggler_count, cases[i].stragglers);
        assert_int_equal(report->members.items[0].rank, i == 1 ? 0 : 1);
    }
}

TEST(a_straggler_in_two_groups_costs_the_larger_wait_and_is_seen_from_any_rank)
{
    struct sketch *sketch = like_ranks(3);
    meet(sketch, "a", 0, 2, "20 20 20");
    meet(sketch, "b", 1, 2, "10 10 10");
    struct scope first = {sketch->run.extent, (const bool[]){true, false, false}};
    const struct diagnosis *diagnosis = diagnosis_in(sketch, first);
    const struct rank_report *report = &diagnosis->ranks;
    assert_text(report->verdict, "rank 2 keeps the others waiting 20.0 ms a step.");
    assert_int_equal(report->members.items[0].slow_part, STEP_PARTS);
    assert_int_equal(report->members.items[1].rank, 0);
    assert_int_equal(report->waiting_ns, 10 * MS);
    assert_int_equal(report->explained_waiting_ns, 10 * MS);
    assert_near(report->waiting_share, 90.0 / 102, 1e-9);
    assert_int_equal(diagnosis->summary.worker_count, 1);
}

TEST(a_wait_costs_no_more_than_the_time_in_which_devices_do_not_compute)
{
    const int64_t idle_us[] = {4000, 1900};
    for (size_t i = 0; i < 2; i++) {
        int64_t idle_ns = idle_us[i] * US;
        struct sketch *sketch = ranks_with(2, PARTS(97 * MS - idle_ns, 3 * MS, 0, idle_ns));
        meet(sketch, "all", 0, 1, "20 20 20");
        assert_text(report_of(sketch)->verdict,
                    i ? TAKE_TURNS : "rank 1 keeps the others waiting 7.00 ms a step.");
    }
}

TEST(a_late_start_explains_the_waiting_if_it_is_half_of_the_worst_delay)
{
    const struct {
        int lag_ms, recorded_before_ms;
        const char *late_ms;
        bool explains;
    } cases[] = {{20, 0, "40 0 0 0", true},   {19, 0, "40 0 0 0", false},
                 {20, 100, "40 0 0 0", true}, {20, 101, "40 0 0 0", false},
                 {20, 0, "-40 0 0 0", false}, {20, 0, "4 0", false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = sketch_of(3, "GPU 0");
        sketch->now[1] = cases[i].lag_ms * MS;
        sketch_recorded(sketch, 0, SPAN_MS(-cases[i].recorded_before_ms, 0));
        sketch_recorded(sketch, 2, SPAN_MS(0, 1));
        for (uint32_t rank = 0; rank < 2; rank++)
            sketch_steps(sketch, rank, 4, PARTS(50 * MS, 50 * MS));
        meet(sketch, "all", 0, 1, cases[i].late_ms);
        const struct rank_report *report = report_of(sketch);
        assert_int_equal(report->has_late_start, cases[i].explains);
        assert_int_equal(report->explained_waiting_ns, cases[i].explains ? 10 * MS / 3 : 0);
        if (cases[i].explains)
            assert_text(report->verdict,
                        "No rank is steadily late: rank 1 started 20.0 ms after the first.");
    }
}

TEST(a_straggler_is_told_by_the_part_that_most_exceeds_the_others)
{
    const struct {
        enum step_part part;
        int ms;
        const char *rest;
        int explained_ms;
    } cases[] = {
        {PART_COMPUTE, 30, "30.0 ms a step; its work is slower, with 30.0 ms more of compute", 20},
        {PART_COPY, 6, "18.0 ms a step; it spends 6.00 ms more on copy", 12},
        {PART_COPY, 5, "18.0 ms a step", 12},
        {IDLE_UNTRACED, 9, "18.0 ms a step; it spends 9.00 ms more on untraced host code", 12},
        {HOST_UNTRACED, 9, "18.0 ms a step; it spends 9.00 ms more on untraced host code", 12},
        {HOST_CODE, 9, "18.0 ms a step; it spends 9.00 ms more on host code, such as log", 12},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = like_ranks(3);
        enum step_part part = cases[i].part;
        vector_each (step, &sketch->segments[2].steps) {
            step->parts[PART_COMMUNICATION] -= cases[i].ms * MS;
            step->parts[part] += cases[i].ms * MS;
        }
        sketch_culprit(
            sketch, 2, sketch->segments[2].steps.items,
            (struct culprit){part, sketch_op(sketch, 2, "log", (struct op){0}), NO_INDEX, 1, MS});
        for (int turn = 0; turn < 3; turn++)
            for (uint32_t rank = 0; rank < 3; rank++)
                attend(sketch, rank, "all", turn, rank == 2 ? 0 : 18);
        const struct rank_report *report = report_of(sketch);
        assert_text(report->verdict,
                    text_printf("rank 2 keeps the others waiting %s.", cases[i].rest));
        assert_int_equal(report->members.items[0].slow_part, cases[i].ms == 5 ? STEP_PARTS : part);
        assert_int_equal(report->explained_waiting_ns, cases[i].explained_ms * MS);
    }
}

/* Steps of 100 ms with so much compute. "v" after one validates. */
static void add_stage(struct sketch *sketch, uint32_t rank, const char *work_ms)
{
    while (*work_ms) {
        char *rest;
        int64_t ns = llround(strtod(work_ms, &rest) * 1e6);
        int64_t spare_ns = (90 * MS - ns) / 2;
        struct step *step =
            sketch_steps(sketch, rank, 1,
                         PARTS(ns, 10 * MS, [IDLE_QUEUED] = spare_ns, [IDLE_UNTRACED] = spare_ns));
        step->bubble_ns = 5 * MS;
        step->mode = *rest == 'v' ? atom_from("validation") : NO_ATOM;
        work_ms = rest + (*rest == 'v');
    }
}

#define EVEN "No stage of the pipeline is much slower than the others."

TEST(a_stage_is_slow_if_it_works_a_tenth_longer_in_most_steps)
{
    const char *const cases[][3] = {
        {"60 60", "66 66",
         "rank 1 is a slow stage, and keeps the others waiting 6.00 ms a step; its work is slower, "
         "with 6.00 ms more of compute."},
        {"60 60", "65.9 65.9", EVEN},
        {"20 20", "25 25", "waiting 5.00 ms a step"},
        {"20 20", "24.9 24.9", EVEN},
        {"60 60", "63 81", "waiting 12.0 ms a step"},
        {"60 60", "62.9 81", EVEN},
        {"60 60", "80 80 60 60", EVEN},
        {"60 60", "75 75 60 60v 60v", "waiting 10.0 ms a step"},
        {"60", "80 80", "Cannot tell which stage is slow from one step. Capture several."},
        {"", "80 80", "Cannot tell which stage is slow from one rank's trace."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = sketch_of(2, "GPU 0");
        sketch_recorded(sketch, 0, SPAN_MS(0, 1));
        add_stage(sketch, 0, cases[i][0]);
        add_stage(sketch, 1, cases[i][1]);
        assert_contains(atom_text(report_of(sketch)->verdict), cases[i][2]);
        assert_int_equal(report_of(sketch)->explained_waiting_ns, 0);
    }
}

TEST(a_slow_stage_is_held_against_the_median_and_shown_by_its_longest_step)
{
    struct sketch *sketch = sketch_of(3, "GPU 0");
    add_stage(sketch, 0, "40 40 40");
    add_stage(sketch, 1, "80 80 80");
    add_stage(sketch, 2, "60 60 60");
    sketch->segments[0].steps.items[0].accounted.to += 9 * MS;
    sketch->segments[1].steps.items[1].accounted.to += MS;
    sketch->segments[1].steps.items[2].accounted.to += MS;
    const struct rank_report *report = report_of(sketch);
    assert_int_equal(report->straggler_count, 1);
    assert_int_equal(report->members.items[0].cost_ns, 20 * MS);
    assert_span(report->members.items[0].evidence, SPAN_MS(100, 201));
    sketch->segments[0].steps.items[0].bubble_ns = 4 * MS;
    assert_false(report_of(sketch)->is_a_pipeline);
}

TEST(an_outlier_counts_among_a_stages_steps_and_a_compiling_one_does_not)
{
    struct sketch *sketch = sketch_of(2, "GPU 0");
    add_stage(sketch, 0, "60 60 60 60 60");
    add_stage(sketch, 1, "60 60 80 80 80");
    struct step *last = vector_last(&sketch->segments[1].steps);
    last->span.to += 100 * MS;
    sketch_recorded(sketch, 1, SPAN_MS(0, 600));
    assert_int_equal(vector_last(&diagnosis_of(sketch)->steps.rows)->mark, STEP_OUTLIER);
    assert_int_equal(report_of(sketch)->straggler_count, 1);
    last->compile_ns = 100 * MS;
    assert_text(report_of(sketch)->verdict, EVEN);
}

TEST(the_stages_of_a_capture_without_steps_are_judged_as_a_whole)
{
    struct sketch *sketch = sketch_of(2, "GPU 0");
    sketch_capture(sketch, 0, PARTS(60 * MS, 40 * MS))->bubble_ns = 40 * MS;
    sketch_capture(sketch, 1, PARTS(80 * MS, 20 * MS))->bubble_ns = 20 * MS;
    assert_contains(atom_text(report_of(sketch)->verdict), "keeps the others waiting 20.0 ms;");
}

static void add_tick(struct sketch *sketch, int64_t rank, int64_t from, int64_t length)
{
    struct span wait = tile_local(sketch->run.tiles.items, (struct span){from, from + length});
    vector_push(&sketch->segments[0].arrivals, (struct late_arrival){wait, rank});
}

TEST(by_ticks_a_straggler_is_last_in_70_percent_of_16_on_three_occasions)
{
    const struct {
        int own, others, occasions, wait_us;
        const char *verdict;
    } cases[] = {
        {16, 0, 3, 500, "rank 5 is last in 16 of 16 negotiations, by 500 us on average."},
        {16, 0, 3, 499, "No rank is steadily late."},
        {16, 0, 2, 500, "Cannot tell: rank 5 is last in 16 negotiations, but on only 2 occasions."},
        {15, 0, 3, 500, "Cannot tell: only 15 negotiations have rank ticks."},
        {14, 6, 3, 1000, "rank 5 is last in 14 of 20 negotiations, by 700 us on average."},
        {14, 6, 1, 1000, "but on only 1 occasion."},
        {13, 6, 3, 1000, "No rank is steadily late."},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct sketch *sketch = sketch_of(1, NULL);
        int64_t wait_ns = cases[i].wait_us * US;
        sketch_recorded(sketch, 0, SPAN_MS(0, 48));
        for (int other = 0; other < cases[i].others; other++)
            add_tick(sketch, 2, (20 + other) * MS, US);
        for (int own = cases[i].own - 1; own >= 0; own--)
            add_tick(sketch, 5, own % cases[i].occasions * wait_ns, wait_ns);
        add_tick(sketch, 5, 47 * MS, MS);
        const struct rank_report *report = report_of(sketch);
        assert_contains(atom_text(report->verdict), cases[i].verdict);
        assert_int_equal(report->members.count, cases[i].others ? 2 : 1);
        if (report->straggler_count)
            assert_int_equal(report->members.items[0].slow_part, STEP_PARTS);
    }
}

TEST(ticks_are_summed_in_48_columns_and_waits_inside_a_longer_one_are_one_occasion)
{
    struct sketch *sketch = sketch_of(1, NULL);
    sketch_recorded(sketch, 0, SPAN_MS(0, 48));
    for (int64_t i = 1; i <= 14; i++)
        add_tick(sketch, 5, i * MS, 100 * US);
    add_tick(sketch, 5, 0, 20 * MS);
    add_tick(sketch, 5, 27 * MS, 20 * MS);
    const struct rank_report *report = report_of(sketch);
    assert_contains(atom_text(report->verdict), "on only 2 occasions");
    assert_string_equal(describe_collectives(report).text, "16 negotiations.");
    assert_int_equal(report->columns.count, 48);
    const struct member *member = report->members.items;
    assert_span(member->evidence, SPAN_MS(0, 20));
    assert_int_equal(member->delay_by_column.items[3], 100 * US);
    assert_int_equal(member->delay_by_column.items[47], 20 * MS);
}

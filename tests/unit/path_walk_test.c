/* Each turn that the critical path can take, and how its legs are summed and joined. */
#include "../../src/model/causes/inquiry.h"
#include "../support/notation.h"

typedef VECTOR(struct leg) leg_list;

static void keep_leg(void *legs, struct leg leg)
{
    vector_push((leg_list *)legs, leg);
}

/* In the order of time. Threads count from 1, and 0 is none. */
static void say_legs(struct notation *notation)
{
    struct inquiry inquiry;
    leg_list legs = {0};
    inquiry_open(&inquiry, notation->segment, notation->detail);
    struct path_finder *finder = path_finder_create(&inquiry);
    walk_critical_path(finder, notation->window, keep_leg, &legs);
    for (size_t i = legs.count; i-- > 0;) {
        struct leg leg = legs.items[i];
        if (leg.kind == LEG_DEVICE_WORK || leg.kind == LEG_QUEUED)
            say(notation, "%s%s %s", leg.kind == LEG_QUEUED ? "queued:" : "",
                slice_name(notation, leg.slice), span_in_us(leg.span));
        else
            say(notation, "%s%u %s", leg.kind == LEG_HOST_OPS ? "ops" : "pause", leg.thread + 1,
                span_in_us(leg.span));
    }
    vector_free(&legs);
    path_finder_destroy(finder);
    inquiry_close(&inquiry);
}

#define FIRST "S1: k@1-10#1 T1: launch@0-1#1 "
#define VIA_FIRST "ops1 0-1, k 1-10, "

TEST(a_kernel_leads_back_to_its_stream_or_its_launch_whichever_came_last)
{
    static const struct example examples[] = {
        {"T1: launch@0-5#1 S1: k@10-20#1", "ops1 0-5, queued:k 5-10, k 10-20"},
        {"T1: launch@0-15#1 S1: k@10-20#1", "ops1 0-10, k 10-20"},
        {"T1: step@0-9 T2: launch@0-5#1 S1: k@5-20#1", "ops2 0-5, k 5-20"},
        {FIRST "launch@9-14#2 S1: k2@15-20#2", VIA_FIRST "queued:k2 10-15, k2 15-20"},
        {FIRST "launch@9-14#2 S1: k2@15.001-20#2", "ops1 0-14, queued:k2 14-15.001, k2 15.001-20"},
        {FIRST "launch@10-14#2 S1: k2@15-20#2", "ops1 0-14, queued:k2 14-15, k2 15-20"},
        {FIRST "launch@5-10#2 S1: k2@16-20#2", VIA_FIRST "queued:k2 10-16, k2 16-20"},
        {FIRST "launch@1-2#2 S1: k2@90-99#2", VIA_FIRST "queued:k2 10-90, k2 90-99"},
        {FIRST "launch@1-2#2 S2: k2@22-30#2", "ops1 0-2, queued:k2 2-22, k2 22-30"},
        {FIRST "launch@1-2#2 S2: k2@22.001-30#2", VIA_FIRST "queued:k2 10-22.001, k2 22.001-30"},
        {"S1: k@0-10 k2@12-20 S2: k3@0-11 S3: k4@1-2", "k 0-10, queued:k2 10-12, k2 12-20"},
        {"S2: k3@0-11 S1: k@0-10 k2@12-20 S3: k4@1-2", "k 0-10, queued:k2 10-12, k2 12-20"},
        {"S1: k@0-10 k2@16-20 S2: k3@0-16", "k3 0-16, k2 16-20"},
        {"S1: k@0-10 k2@16-20 S2: k3@0-10", "k 0-10, queued:k2 10-16, k2 16-20"},
    };
    assert_examples(say_legs, examples);
}

#define STREAMS                                                                  \
    "T1: launch@0-1#1 launch@1-2#2 launch@3-4#7 S1: k@1-30#1 S3: k3@2-40#2 S2: " \
    "k2@50-60#7 "

TEST(a_recorded_wait_stands_before_the_last_work_to_end)
{
    static const struct example examples[] = {
        {STREAMS, "ops1 0-2, k3 2-40, queued:k2 40-50, k2 50-60"},
        {STREAMS "N2: mark@3-4#6>5,1", "ops1 0-1, k 1-30, queued:k2 30-50, k2 50-60"},
        {STREAMS "N2: mark@3-4#6>5,1 mark@4-5#6>5,3",
         "ops1 0-2, k3 2-40, queued:k2 40-50, k2 50-60"},
        {STREAMS "k4@3-35#3 T1: launch@2-3#3 N2: mark@3-4#6>5,1",
         "ops1 0-3, k4 3-35, queued:k2 35-50, k2 50-60"},
    };
    assert_examples(say_legs, examples);
}

TEST(before_work_with_no_launch_the_host_may_have_been_late)
{
    static const struct example examples[] = {
        {"S1: k@0-10 k2@30-40", "k 0-10, queued:k2 10-30, k2 30-40"},
        {"S1: k@0-10 k2@30.001-40", "k 0-10, pause0 10-30.001, k2 30.001-40"},
        {"S1: k@0-10 k2@100-110 window@80-110", "queued:k2 80-100, k2 100-110"},
        {FIRST "launch@9-10#2 S1: k2@100-110 k3@110-120#2",
         VIA_FIRST "queued:k2 10-100, k2 100-110, k3 110-120"},
        {FIRST "launch@10-11#2 S1: k2@100-110 k3@110-120#2",
         VIA_FIRST "pause1 10-100, k2 100-110, k3 110-120"},
        {"T1: op@0-1 launch@100-101#1 S1: k@100-110 k2@110-120#1",
         "queued:k 0-100, k 100-110, k2 110-120"},
    };
    assert_examples(say_legs, examples);
}

#define RUNNING "S1: k@1-100#1 T1: step@0-120 launch@0-1#1 "
#define LAUNCHED "T1: launch@0-1#1 "

TEST(a_host_that_waited_for_its_device_leads_back_to_it)
{
    static const struct example examples[] = {
        {RUNNING "sync@2-110 op@110-120", "ops1 0-1, k 1-100, ops1 100-120"},
        {RUNNING "sync@2-110 sync@110-120", "ops1 0-1, k 1-100, ops1 100-120"},
        {RUNNING "sync@2-95 op@95-120", "ops1 0-1, k 1-100, ops1 100-120"},
        {RUNNING "sync@2-94.999 op@95-120", "ops1 0-120"},
        {RUNNING "op@2-100 sync@100-120", "ops1 0-120"},
        {RUNNING "sync@2-110 op@300-310",
         "ops1 0-1, k 1-100, ops1 100-110, pause1 110-300, ops1 300-310"},
        {LAUNCHED "sync@2-10 op@10-120 S1: k@10-12#1", "ops1 0-120"},
        {LAUNCHED "op@1001-1010 S1: k@1-801.001#1",
         "ops1 0-1, k 1-801.001, pause1 801.001-1001, ops1 1001-1010"},
        {LAUNCHED "op@1001-1010 S1: k@1-801#1", "ops1 0-1, pause1 1-1001, ops1 1001-1010"},
        {LAUNCHED "op@1000.999-1010 S1: k@1-900#1",
         "ops1 0-1, pause1 1-1000.999, ops1 1000.999-1010"},
        {LAUNCHED "op@1001-1010 S1: k@400-900#1", "ops1 0-1, pause1 1-1001, ops1 1001-1010"},
        {LAUNCHED "op@1001-1010 S1: k@399.999-900#1",
         "ops1 0-1, queued:k 1-399.999, k 399.999-900, pause1 900-1001, ops1 1001-1010"},
    };
    assert_examples(say_legs, examples);
}

#define LEAD "T1: step@0-3010 op@0-10 op@3000-3010 "
#define SLOW_LEAD "T1: step@0-8020 op@0-10 op@8010-8020 "

TEST(a_pause_leads_to_the_thread_whose_work_ended_just_before_it_did)
{
    static const struct example examples[] = {
        {"T1: op@0-10 op@110-120", "ops1 0-120"},
        {"T1: op@0-10 op@110.001-120", "ops1 0-10, pause1 10-110.001, ops1 110.001-120"},
        {LEAD "T2: op@200-2000",
         "ops1 0-10, pause2 10-200, ops2 200-2000, pause1 2000-3000, ops1 3000-3010"},
        {LEAD "T2: op@200-1999.999", "ops1 0-10, pause1 10-3000, ops1 3000-3010"},
        {LEAD "T2: call@200-2900", "ops1 0-10, pause1 10-3000, ops1 3000-3010"},
        {LEAD "T2: op@0-3000", "ops2 0-3000, ops1 3000-3010"},
        {"T1: step@0-310 op@0-10 op@300-310 T2: op@0-10", "ops1 0-10, pause1 10-300, ops1 300-310"},
        {SLOW_LEAD "T2: op@0-6010", "ops2 0-6010, pause1 6010-8010, ops1 8010-8020"},
        {SLOW_LEAD "T2: op@0-6009.999", "ops1 0-10, pause1 10-8010, ops1 8010-8020"},
        {LEAD "op@10-300 T2: op@200-3000", "ops1 0-200, ops2 200-3000, ops1 3000-3010"},
        {LEAD "op@10-200 T2: op@200-3000 T3: op@0-200",
         "ops1 0-200, ops2 200-3000, ops1 3000-3010"},
        {LEAD "T2: op@2000-3000", "ops1 0-10, pause1 10-2000, ops2 2000-3000, ops1 3000-3010"},
        {LEAD "T2: op@0-1000 op@1999.999-3000",
         "ops2 0-1000, pause2 1000-1999.999, ops2 1999.999-3000, ops1 3000-3010"},
        {LEAD "T2: op@0-1000 op@2000-3000",
         "ops2 0-1000, pause1 1000-2000, ops2 2000-3000, ops1 3000-3010"},
        {LEAD "T2: op@2000-3000 T3: op@0-1900",
         "ops3 0-1900, pause2 1900-2000, ops2 2000-3000, ops1 3000-3010"},
        {LEAD "T2: op@2000-3000 window@1500-3000", "pause2 1500-2000, ops2 2000-3000"},
    };
    assert_examples(say_legs, examples);
}

TEST(a_walk_starts_from_what_was_under_way_at_the_windows_end)
{
    static const struct example examples[] = {
        {"S1: k@0-50 S2: k2@10-40 window@0-30", "queued:k2 0-10, k2 10-30"},
        {"S1: k@0-50 S2: k2@30-40 window@0-30", "k 0-30"},
        {"S1: k@0-50 S2: k2@0-30 window@0-30", "k2 0-30"},
        {FIRST "op@1-50 window@0-1.001", "ops1 0-1, k 1-1.001"},
        {FIRST "op@1-50 window@0-10", "ops1 0-1, k 1-10"},
        {FIRST "op@1-50 window@0-10.001", "ops1 0-10.001"},
        {FIRST "launch@1-2#2 S1: k2@100-110#2 window@0-50", VIA_FIRST "queued:k2 10-50"},
        {FIRST "launch@1-2#2 S1: k2@100-110#2 window@0-100", VIA_FIRST "queued:k2 10-100"},
        {"T1: launch@0-5#1 S1: k@100-110#1 window@0-5", "ops1 0-5"},
        {"S1: k@0-10 k2@12-20 k3@24-30 window@0-22",
         "k 0-10, queued:k2 10-12, k2 12-20, queued:k3 20-22"},
        {"S1: k@0-10 stall@10-20 k2@20-30 window@0-15", "k 0-10, stall 10-15"},
        {FIRST "step@0-50 op@1-10", VIA_FIRST "pause1 10-50"},
        {FIRST "step@0-50 op@1-10.001", "ops1 0-10.001, pause1 10.001-50"},
        {"T1: op@0-50 S1: k@0-10", "k 0-10, pause1 10-50"},
        {"S1: k@0-10 N1: mark@0-50", "k 0-10, pause0 10-50"},
        {"N1: mark@0-50", "pause0 0-50"},
        {"T1: op@0-50 window@20-20", ""},
        {"T1: op@0-10 op@20-30 op@40-50 P1: profiler@10-20 profiler@30-40",
         "ops1 0-10, ops1 20-30, ops1 40-50"},
        {"T1: op@0-10 op@20-30 op@40-50 P1: profiler@10-20 profiler@30-40 window@22-28",
         "ops1 22-28"},
    };
    assert_examples(say_legs, examples);
}

static void say_share(struct notation *notation, const struct ledger *ledger, uint32_t op,
                      const char *name)
{
    vector_each (share, &ledger->path)
        if (share->op == op)
            say(notation, "%s %s", name, in_us(share->ns));
}

static void say_shares(struct notation *notation)
{
    struct ledger ledger = {0};
    struct step step = time_as_step(notation->segment, notation->detail, notation->window, &ledger);
    assert_int_equal(step.path.end - step.path.first, ledger.path.count);
    for (uint32_t op = 0; op < notation->segment->ops.count; op++)
        say_share(notation, &ledger, op, op_name(notation, op));
    say_share(notation, &ledger, PATH_QUEUED, "queued");
    say_share(notation, &ledger, PATH_BETWEEN_OPS, "between");
    say_share(notation, &ledger, PATH_UNTRACED, "untraced");
    ledger_free(&ledger);
}

TEST(each_moment_of_the_path_goes_to_the_innermost_op)
{
    static const struct example examples[] = {
        {"T1: launch@0-5#1 S1: k@12-20#1", "launch 5, k 8, queued 7"},
        {"T1: step@0-100 op@10-60 op2@20-30 op3@22-25 op2@40-45 op@70-90",
         "op 55, op2 12, op3 3, between 30"},
        {"T1: op@0-100 op2@10-10 mark@20-30 window@5-50", "op 35, between 10"},
        {"T1: op@0-100 op2@10-40 steps=op", "op2 30, between 70"},
        {"T1: step@0-100 op@10-40 steps=op", "between 100"},
        {"T1: op@0-50 gloo@40-80 op2@60-70", "op 40, gloo 30, op2 10"},
        {"T1: op@0-20 op2@30-40 gloo@10-50", "op 10, op2 10, gloo 30"},
        {"T1: range@0-500 op@0-10 op@400-500", "range 390, op 110"},
        {"T1: op@0-10 op@1009.999-1010", "op 10.001, between 999.999"},
        {"T1: op@0-10 op@1010-1020", "op 20, untraced 1000"},
        {"T1: op@0-10 op@3010-3020 P1: frame@10-2710", "op 20, frame 3000"},
        {"T1: op@0-10 op@20010-20020 P1: frame@10-18010", "op 20, frame 20000"},
        {"T1: op@0-10 op@3010-3020 P1: frame@1200-1700", "op 20, frame 500, untraced 2500"},
        {"S1: k@0-10 k@100-110", "k 20, between 90"},
        {"P1: frame@0-50", "between 50"},
        {LAUNCHED "step@0-140 op@130-140 P1: item@2-130 S1: k@1-100#1",
         "launch 1, op 10, item 30, k 99"},
        {LAUNCHED "step@0-140 sync@2-120 op@130-140 S1: k@1-100#1",
         "launch 1, sync 20, op 10, k 99, between 10"},
        {LAUNCHED "step@0-330 op@300-310 op@320-330 P1: item@2-110 S1: k@1-100#1",
         "launch 1, op 20, item 10, k 99, between 200"},
    };
    assert_examples(say_shares, examples);
}

TEST(a_frame_that_blocks_has_its_own_time_on_the_path_and_no_more)
{
    static const struct example examples[] = {
        {"T1: op@0-10 launch@60-70#1 P1: item@20-40 S1: k@70-80#1",
         "op 10, launch 10, item 20, k 10, between 30"},
        {"T1: step@0-80 op@0-10 launch@60-70#1 P1: item@20-40 S1: k@70-80#1",
         "op 10, launch 10, item 20, k 10, between 30"},
    };
    assert_examples(say_shares, examples);
}

TEST(ops_of_one_row_share_their_time_on_the_path)
{
    struct notation *notation = notation_of("T1: op@0-10 op2@10-30 launch@30-31#1 S1: k@31-40#1");
    notated_op(notation, "op2")->row_name = notated_op(notation, "k")->row_name = atom_from("op");
    seal_notation(notation);
    assert_string_equal(description(notation, say_shares), "op 30, launch 1, k 9");
}

static void say_paths_of_steps(struct notation *notation)
{
    const struct path_share *shares = notation->segment->ledger.path.items;
    vector_each (step, &notation->segment->steps)
        for (uint32_t i = step->path.first; i < step->path.end; i++)
            say(notation, "%d: %s %s", (int)step->number, op_name(notation, shares[i].op),
                in_us(shares[i].ns));
}

TEST(each_step_has_a_path_of_its_own)
{
    struct notation *notation =
        sealed_notation("T1: step@0-30 op@0-10 op2@10-30 step1@30-70 op@30-70");
    assert_string_equal(description(notation, say_paths_of_steps), "0: op 10, 0: op2 20, 1: op 40");
}

TEST(the_path_looks_256_lanes_deep)
{
    struct notation *notation = notation_of("T1: op3@20-30 op2@10-40");
    for (int i = 0; i < 255; i++)
        notation_more(notation, "T1: op@0-50");
    seal_notation(notation);
    assert_string_equal(description(notation, say_shares), "op2 30, op 20");
}

static void say_stages(struct notation *notation)
{
    path_stage_list stages =
        critical_path_stages(notation->segment, notation->detail, notation->window);
    vector_each (stage, &stages)
        say(notation, "%s %s %s", stage->on_device ? "device" : "host",
            slice_name(notation, stage->slice), span_in_us(stage->span));
    vector_free(&stages);
}

TEST(legs_in_one_place_are_one_stage_named_after_its_largest_slice)
{
    static const struct example examples[] = {
        {"T1: launch@0-5#1 S1: k@10-20#1 window@0-99", "host launch 0-5, device k 5-20"},
        {"T1: launch@0-5#1 S1: k@90-99#1 window@0-50", "host launch 0-5, device k 5-50"},
        {"S1: k@0-10 k2@10-40 k3@42-50", "device k2 0-50"},
        {"S1: k@0-10 k2@10-20", "device k2 0-20"},
        {"S1: k@0-10 S2: k2@10-30 S3: k3@30-35 S4: k4@35-36",
         "device k 0-10, device k2 10-30, device k3 30-35, device k4 35-36"},
        {"S1: k@0-10 k2@100-110", "device k 0-10, host - 10-100, device k2 100-110"},
        {"T1: step@0-90 range@0-90 op@0-30 op2@30-90 op3@31-89", "host op2 0-90"},
        {"T1: op@0-10 op2@1009.999-1030 P1: frame@10-1009", "host op2 0-1030"},
        {"T1: op@0-10 op2@1010-1030 P1: frame@10-1009", "host frame 0-1030"},
        {LEAD "T2: op2@0-3000", "host op2 0-3000, host op 3000-3010"},
        {"T1: op@0-10 op2@20-30 P1: profiler@10-20", "host op 0-10, host op2 20-30"},
        {"T1: step@0-200 P1: item@0-200 S1: k@0-0", "host - 0-200"},
        {"N1: mark@0-50", "host - 0-50"},
    };
    assert_examples(say_stages, examples);
}

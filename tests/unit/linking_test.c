/* Launches, waits and flows; the device time that they give; and collectives. */
#include "../support/notation.h"

static void say_links(struct notation *notation)
{
    const struct detail *detail = notation->detail;
    vector_each (link, &detail->links)
        say(notation, "%s %s>%s", link_kind_names[link->kind], slice_name(notation, link->from),
            slice_name(notation, link->to));
}

TEST(work_goes_to_the_latest_launch_with_its_id)
{
    static const struct example examples[] = {
        {"T1: call3@2-3#3 call@0-1#1 S1: k3@5-6#3 k2@6-7#2 k@7-8#1 k4@8-9#4",
         "launch call3>k3, launch call>k"},
        {"T1: call2@10-11#1 call@2-3#1 S1: k@0-1#1 k2@9-10#1 k3@10-11#1",
         "launch call>k, launch call>k2, launch call2>k3"},
        {"T1: call@0-1#1 N1: mark@5-6#1", "flow call>mark"},
        {"T1: call@0-1#1 S1: k@5-6#1 T11: op@0-1 call2@1-2#1 S11: k2@6-7#1",
         "launch call>k, launch call2>k2"},
        {"T1: call@0-1#1 S1: k@5-6#1 T11: call2@1-2#1", "launch call2>k"},
        {"T1: call@0-1#1 S1: k@5-6#1 T1: op@3-4 call2@1-2#1", "launch call2>k"},
        {"T1: call@0-1#1 S1: k@5-6#2 T11: op@3-4 call2@1-2#2", "launch call2>k"},
    };
    assert_examples(say_links, examples);
}

TEST(only_64_launches_with_one_id_are_compared)
{
    for (int others = 63; others <= 64; others++) {
        struct notation *notation = notation_of("S1: k@5-6#1 T1: call@0-1#1");
        for (int i = 0; i < others; i++)
            notation_more(notation, "T11: call2@1-1#1");
        seal_notation(notation);
        assert_string_equal(description(notation, say_links),
                            others == 63 ? "launch call>k" : "launch call2>k");
    }
}

#define STREAMS "S2: k4@1-2#2 k5@2-3#6 k6@3-4#8 S1: k1@0-1#1 k2@1-2#3 k3@2-3#7 "

TEST(a_wait_ties_the_work_before_its_event_to_the_work_after_its_call)
{
    static const struct example examples[] = {
        {STREAMS "N2: mark@0-1#5>4,1", "wait k2>k5, wait mark>k5"},
        {STREAMS "N2: mark@0-1#6>3,1", "wait k2>k6, wait mark>k6"},
        {STREAMS "N1: mark@0-1#5>4,2", "wait k4>k3, wait mark>k3"},
        {STREAMS "N2: mark@0-1#5>0,1", "wait mark>k5"},
        {STREAMS "N1: mark@0-1#5>0,2", "wait mark>k3"},
        {STREAMS "N2: mark@0-1#5>4,9", "wait mark>k5"},
        {STREAMS "N2: mark@0-1#9>4,1", ""},
        {STREAMS "N1: mark@0-1#9>4,2", ""},
        {STREAMS "N9: mark@0-1#5>4,1", "wait k2>mark"},
    };
    assert_examples(say_links, examples);
}

static void say_early_work(struct notation *notation)
{
    for (uint32_t slice = 0; slice < notation->detail->count; slice++)
        if (notation->detail->where[slice] & WHERE_EARLY)
            say(notation, "%s", slice_name(notation, slice));
}

#define CALLS "T1: call@0-1#5 call@1-2#7 call@2-3#9 S1: k@10-11#7 k@30-31#7 S2: k@20-21#7 "

TEST(work_is_early_if_it_has_no_launch_and_runs_ahead_of_known_work)
{
    static const struct example examples[] = {
        {CALLS "S3: k1@9-10 k2@10-11 k3@11-12 mark@0-1", "k1, k2"},
        {CALLS "S2: k1@19-20#4 k2@21-22#4 S3: k3@90-91#1", "k1, k3"},
        {CALLS "S1: k1@19-20#4", ""},
        {CALLS "S3: k1@0-1#5 k2@0-1#6 k3@0-1#9", ""},
        {CALLS "S3: k1@1-2#6 k2@2-3#10 k3@3-4#0 k4@15-16#10 k5@16-17#0", "k2, k3"},
        {CALLS "S3: k1@5-6 N1: mark@1-2#5", "k1"},
        {CALLS "T2: k1@1-2", ""},
        {"T1: call@0-1#5 S1: k@0-1#4 k@1-2", ""},
        {"T1: call@0-1#5 S1: k@0-1", ""},
        {"S1: k@0-1#4", ""},
    };
    assert_examples(say_early_work, examples);
}

static void add_point(struct notation *notation, uint64_t key, enum flow_stage stage,
                      uint32_t track, int time)
{
    vector_push(&notation->draft.flow_points,
                (struct flow_point){key, time * US, track, NO_INDEX, stage, LINK_FLOW});
}

static const char *link_to_point(int time, bool binds_to_next)
{
    struct notation *notation =
        notation_of("T1: op@0-1 T2: op1@10-50 op2@20-30 op3@40-40 op4@60-70 "
                    "op5@60-65 T3: op6@0-99");
    add_point(notation, 1, FLOW_START, 0, 0);
    add_point(notation, 1, FLOW_FINISH, 1, time);
    vector_last(&notation->draft.flow_points)->binds_to_next = binds_to_next;
    seal_notation(notation);
    return notation->detail->links.count ? slice_name(notation, notation->detail->links.items[0].to)
                                         : "";
}

TEST(a_flow_point_binds_to_the_innermost_open_slice_or_to_the_next)
{
    static const struct {
        int time;
        const char *open, *next;
    } points[] = {{5, "", "op1"},     {10, "op1", "op1"}, {15, "op1", "op2"}, {20, "op2", "op2"},
                  {29, "op2", "op3"}, {30, "op1", "op3"}, {40, "op3", "op3"}, {50, "", "op4"},
                  {60, "op5", "op4"}, {69, "op4", ""},    {70, "", ""}};
    for (size_t i = 0; i < COUNT_OF(points); i++) {
        assert_string_equal(link_to_point(points[i].time, false), points[i].open);
        assert_string_equal(link_to_point(points[i].time, true), points[i].next);
    }
}

TEST(a_flow_goes_through_its_steps_and_begins_anew_at_each_start)
{
    struct notation *notation =
        notation_of("T1: op1@0-9 op2@10-19 op3@20-29 op4@30-39 T2: op5@30-39");
    add_point(notation, 1, FLOW_FINISH, 0, 20);
    add_point(notation, 1, FLOW_STEP, 0, 9);
    add_point(notation, 1, FLOW_STEP, 0, 11);
    add_point(notation, 1, FLOW_STEP, 0, 10);
    add_point(notation, 1, FLOW_START, 0, 0);
    add_point(notation, 1, FLOW_FINISH, 0, 30);
    add_point(notation, 2, FLOW_FINISH, 0, 1);
    add_point(notation, 3, FLOW_START, 0, 1);
    add_point(notation, 3, FLOW_FINISH, 1, 31);
    add_point(notation, 3, FLOW_START, 0, 31);
    seal_notation(notation);
    assert_string_equal(description(notation, say_links),
                        "flow op1>op2, flow op2>op3, flow op2>op4, flow op4>op5");
}

TEST(flow_points_of_one_time_and_stage_keep_the_order_of_the_file)
{
    struct notation *notation = notation_of("T1: op1@0-9 T2: op2@0-9 T3: op3@0-9");
    for (uint32_t track = 0; track < 3; track++)
        add_point(notation, 1, FLOW_STEP, track, 5);
    seal_notation(notation);
    assert_string_equal(description(notation, say_links), "flow op1>op2, flow op2>op3");
}

TEST(a_flow_from_the_host_to_device_work_is_its_launch_unless_it_has_one)
{
    struct notation *notation =
        notation_of("S1: k3@30-39 k2@20-29 k1@10-19#1 k4@40-49 T1: call@0-1#1 op@2-3");
    static const int flows[][3] = {{1, 2, 10}, {1, 2, 20}, {0, 20, 30}, {1, 2, 40}};
    for (size_t i = 0; i < COUNT_OF(flows); i++) {
        add_point(notation, i, FLOW_START, (uint32_t)flows[i][0], flows[i][1]);
        add_point(notation, i, FLOW_FINISH, 0, flows[i][2]);
    }
    vector_last(&notation->draft.flow_points)->kind = LINK_GRADIENT;
    /* This one names its slice, which has another index once it is laid out. */
    notation->draft.flow_points.items[1].slice = 2;
    seal_notation(notation);
    assert_string_equal(description(notation, say_links),
                        "launch call>k1, flow op>k1, launch op>k2, flow k2>k3, gradient op>k4");
    assert_string_equal(slice_name(notation, launch_of(notation->detail, 0)), "call");
    assert_int_equal(launch_of(notation->detail, 2), NO_INDEX);
    assert_int_equal(launch_of(notation->detail, 5), NO_INDEX);
    assert_int_equal(time_launched_by(notation->detail, (struct slice_range){0, 6}), 18 * US);
}

TEST(launched_time_adds_up_over_any_range_of_calls)
{
    enum { CALLS_MADE = 96 };
    struct notation *notation = notation_of("");
    for (int i = 0; i < CALLS_MADE; i++) {
        int start = 100 * (CALLS_MADE - i);
        notation_more(notation, text_printf("T1: call@%d-%d#%d S1: k@%d-%d#%d", i, i + 1, i, start,
                                            start + i + 1, i));
    }
    seal_notation(notation);
    for (uint32_t first = 0; first <= CALLS_MADE; first++)
        for (uint32_t end = first; end <= CALLS_MADE; end++)
            assert_int_equal(time_launched_by(notation->detail, (struct slice_range){first, end}),
                             (end * (end + 1) - first * (first + 1)) / 2 * US);
}

static void say_device_times(struct notation *notation)
{
    for (uint32_t slice = 0; slice < notation->detail->count; slice++) {
        int64_t ns =
            slice_device_time_in(notation->segment, notation->detail, slice, notation->window);
        if (ns && span_overlaps(slice_span(notation->detail, slice), notation->window))
            say(notation, "%s %s", slice_name(notation, slice), in_us(ns));
    }
}

/* Kernel n takes 2 to the power of n - 1. */
#define KERNELS " S1: k@100-101#1 k@101-103#2 k@103-107#3 k@107-115#4 k@115-131#5"
#define THREADS                                                                            \
    "T11: range2@0-50 call5@20-21#5 T1: range@10-50 op@10-45 call1@10-11#1 call2@40-41#2 " \
    "T2: call3@30-31#3 call4@50-51#4"

TEST(an_op_owns_its_threads_launches_and_a_range_those_of_its_process)
{
    static const struct example examples[] = {
        {THREADS KERNELS, "range2 16, call5 16, range 7, op 3, call1 1, call2 2, call3 4, call4 8"},
        {THREADS KERNELS " window@25-35", "range 4, call3 4"},
        {THREADS KERNELS " window@0-25", "range2 16, call5 16, range 1, op 1, call1 1"},
        {THREADS KERNELS " window@35-45", "range 2, op 2, call2 2"},
        {"T1: same@0-9 same@1-8 call@2-3#2 call@4-5#3" KERNELS, "same 6, same 6, call 2, call 4"},
        {"T1: call@0-9#3 op@20-30 call2@21-22#1" KERNELS " window@5-21.5", "call 4, op 1, call2 1"},
        {"T1: call@0-9#1 S1: k@10-12#1 k@12-15#1 N1: mark@20-90#1", "call 5"},
    };
    assert_examples(say_device_times, examples);
}

TEST(a_given_device_time_stands_in_place_of_the_linked_one)
{
    struct notation *notation = notation_of("T1: call@1-2#1 op@0-9 S1: k@10-12#1");
    vector_push(&notation->draft.device_times, (struct slice_amount){1, 7 * US});
    seal_notation(notation);
    assert_string_equal(description(notation, say_device_times), "op 7, call 2");
}

static void say_collectives(struct notation *notation)
{
    vector_each (one, &notation->segment->collectives)
        say(notation, "%s %s on '%s' in %d", atom_text(one->name), span_in_us(one->span),
            atom_text(one->device), (int)one->step);
    vector_each (arrival, &notation->segment->arrivals)
        say(notation, "rank %d after %s", (int)arrival->rank, span_in_us(arrival->wait));
}

TEST(a_collective_is_listed_once_with_the_step_that_launched_it)
{
    static const struct example examples[] = {
        {"T1: step4@0-10 step5@10-20 enqueue@1-3 call@1-2#1 S1: nccl@12-13#1 nccl@14-15 nccl@30-31",
         "nccl 12-13 on 'gpu0' in 4, nccl 14-15 on 'gpu0' in 5, nccl 30-31 on 'gpu0' in -1"},
        {"T1: gloo@10-20 gloo2@11-19 op@0-9 gloo3@1-2 enqueue@30-31 fused@32-33 echo@34-35",
         "gloo3 1-2 on '' in -1, gloo 10-20 on '' in -1"},
        {"S1: nccl@0-9 S2: nccl2@0-2", "nccl 0-9 on 'gpu0' in -1, nccl2 0-2 on 'gpu0' in -1"},
        {"S1: nccl@0-9 nccl2@1-2", "nccl 0-9 on 'gpu0' in -1, nccl2 1-2 on 'gpu0' in -1"},
        {"T1: call@0-1#1 S1: nccl@0-1 k@2-3#1", ""},
        {"A1: gloo@0-1 N1: nccl@0-1", ""},
    };
    assert_examples(say_collectives, examples);
}

TEST(the_last_tick_of_each_negotiation_is_its_late_arrival)
{
    static const struct example examples[] = {
        {"T1: op@0-10 tick1@1-1 tick2@2-2 tick3@10-10", "rank 3 after 1-10"},
        {"T1: op@0-10 tick1@1-1 tick2@2-2 tick3@11-11", "rank 2 after 1-2"},
        {"T1: op@0-10 tick1@1-1 tick3@5-5 tick2@5-5", "rank 2 after 1-5"},
        {"T1: op@0-10 op@10-20 tick1@1-1 tick2@2-2 tick1@10-10 tick3@15-15",
         "rank 2 after 1-2, rank 3 after 10-15"},
        {"T1: op@0-10 tick1@1-1 tick2@20-20 tick3@21-21", ""},
        {"T1: op@0-10 tick1@1-1 tick2@2-2 T2: op@0-10 tick3@3-3", "rank 2 after 1-2"},
    };
    assert_examples(say_collectives, examples);
}

static struct collective_facts facts_from(struct collective_facts own, float bytes_accessed,
                                          struct collective_facts inner,
                                          struct collective_facts outer)
{
    struct notation *notation = notation_of("T1: op@0-9 enqueue@1-8 call@2-3#1 S1: nccl@5-6#1");
    notated_op(notation, "nccl")->collective = own;
    notated_op(notation, "nccl")->bytes_accessed = bytes_accessed;
    notated_op(notation, "enqueue")->collective = inner;
    notated_op(notation, "op")->collective = outer;
    seal_notation(notation);
    return notation->segment->collectives.items[0].facts;
}

TEST(what_a_kernel_does_not_say_comes_from_the_nearest_range_around_its_launch)
{
    struct collective_facts none = {0}, exchange = {COLLECTIVE_EXCHANGE},
                            gather = {COLLECTIVE_GATHER, atom_from("a"), .bytes = 10},
                            reduce = {COLLECTIVE_REDUCE, atom_from("b"), .bytes = 20};
    struct collective_facts found[] = {
        facts_from(gather, 64, reduce, reduce), facts_from(none, 64, gather, reduce),
        facts_from(none, 0, none, gather), facts_from(exchange, 0, gather, none)};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        assert_int_equal(found[i].kind, COLLECTIVE_GATHER);
        assert_int_equal(found[i].group, gather.group);
        assert_int_equal(found[i].bytes, 10);
    }
    assert_int_equal(facts_from(exchange, 64, none, none).kind, COLLECTIVE_EXCHANGE);
    assert_int_equal(facts_from(exchange, 64, none, none).bytes, 32);
}

/* Each rule by which a gap gets its cause, on both sides of its threshold. */
#include "../../src/model/causes/inquiry.h"
#include "../support/notation.h"

static void say_stretches(struct notation *notation)
{
    static const char *const names[STEP_PARTS + 1] = {[IDLE_QUEUED] = "queued",
                                                      [IDLE_FOR_INPUT] = "input",
                                                      [IDLE_AFTER_SYNC] = "blocked",
                                                      [IDLE_FOR_COMPILING] = "compile",
                                                      [IDLE_FOR_HOST_CODE] = "code",
                                                      [IDLE_FOR_LAUNCH] = "late",
                                                      [IDLE_UNTRACED] = "untraced",
                                                      [HOST_INPUT] = "loading",
                                                      [HOST_COMPILING] = "compiling",
                                                      [HOST_FORWARD] = "forward",
                                                      [HOST_BACKWARD] = "backward",
                                                      [HOST_OPTIMIZER] = "optimizer",
                                                      [LEFT_OUT] = "out"};
    struct inquiry inquiry;
    inquiry_open(&inquiry, notation->segment, notation->detail);
    vector_each (stretch, &inquiry.stretches)
        say(notation, "%s%s%s %s", names[stretch->part],
            stretch->op == NO_INDEX ? "" : text_printf(":%s", op_name(notation, stretch->op)),
            stretch->caller == NO_INDEX ? ""
                                        : text_printf("<%s", op_name(notation, stretch->caller)),
            span_in_us(stretch->span));
    inquiry_close(&inquiry);
}

#define FIRST "S1: k@1-10#1 T1: launch@0-1#1 "

TEST(a_gap_is_queued_once_its_work_has_had_time_to_start)
{
    static const struct example examples[] = {
        {"T1: launch@0-5#1 S1: k@25-30#1", "late 0-25"},
        {"T1: launch@0-5#1 S1: k@25.001-30#1", "late 0-5, queued:k 5-25.001"},
        {FIRST "launch@1-2#2 S1: k2@15-20#2", "late 0-1, queued 10-15"},
        {FIRST "launch@1-2#2 S1: k2@15.001-20#2", "late 0-15.001"},
        {FIRST "launch@10-11#2 S1: k2@15-20#2", "late 0-15"},
        {FIRST "launch@1-2#2 S1: k2@30-40#2", "late 0-1, queued 10-30"},
        {FIRST "launch@1-2#2 S1: k2@30.001-40#2", "late 0-1, queued:k2 10-30.001"},
        {FIRST "launch@1-2#2 load@2-90 S1: k2@100-110#2", "late 0-1, queued:k2 10-100"},
        {FIRST "launch@1-2#4 S2: k2@100-110#4 N2: mark@2-3#3>2,1", "late 0-1, queued:mark 10-100"},
        {FIRST "launch@1-2#2 S1: k2@100-110#2 T1: kept@0-50", "late 0-1, queued:k2 10-50"},
        {FIRST "op@1-50", "late 0-50"},
    };
    assert_examples(say_stretches, examples);
}

TEST(work_without_a_launch_is_queued_only_if_something_shows_it)
{
    static const struct example examples[] = {
        {"S1: k@0-10 k@30-40", "queued 10-30"},
        {"S1: k@0-10 k@30.001-40", "untraced 10-30.001"},
        {"S1: k@0-10 k@2000-2010", "untraced 10-2000"},
        {"S1: k@0-10 k@20-30 k@40-50", "queued 10-40"},
        {"S1: k@0-10 k@50-60 k@100-110", "untraced 10-50, untraced 60-100"},
        {FIRST "S1: k2@15-20", "late 0-1, queued 10-15"},
        {FIRST "S1: k2@15.001-20", "late 0-15.001"},
        {FIRST "launch@2-3#2 S1: k2@100-110 k3@110-120#2", "late 0-1, queued:k2 10-100"},
        {FIRST "launch@50-51#2 S1: k2@100-110 k3@110-120#2", "late 0-100"},
        {"T1: op@0-1 launch@200-201#1 S1: k@100-110 k2@201-210#1", "queued:k 0-100, late 110-201"},
        {"S1: k@0-10 infeed@10-15 stall@15-20 k@20-30", "input:infeed 10-15, queued:stall 15-20"},
        {"S1: loop@0-50 infeed@10-40 T1: jit@0-50", "input:infeed 10-40"},
        {"S1: k@0-10 copy@50-60 S11: nccl@5-20 loop@45-55", "untraced 20-45"},
    };
    assert_examples(say_stretches, examples);
}

#define BUSY_HOST "T1: op2@0-500 launch@500-501#1 op@501-1499 launch@1499-1499.5#2 S1: "

TEST(a_stretch_is_long_from_a_millisecond_after_the_last_launch_or_episode)
{
    static const struct example examples[] = {
        {BUSY_HOST "k@501-510#1 k@1499.999-1510#2", "late 0-1499.999"},
        {BUSY_HOST "k@501-510#1 k@1500-1510#2", "late 0-501, code:op 510-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2", "late 0-501, code:op 1400-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2 T1: load@600-610", "late 0-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2 T1: load@1390-1400", "late 0-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2 T2: load@600-610", "late 0-501, code:op 1400-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2 T2: fetch@600-610", "late 0-1500"},
        {BUSY_HOST "k@501-1400#1 k@1500-1510#2 T1: sync@1390-1396",
         "late 0-501, blocked:sync<op 1400-1500"},
        {BUSY_HOST "k@501-510#1 k@1500-1510#2 T1: sync@600-700",
         "late 0-600, blocked:sync<op 600-700, late 700-1500"},
        {"T1: op@0-1600 S1: k@0-500 k@500-600 k@1499.999-1600", "untraced 600-1499.999"},
        {"T1: op@0-1600 S1: k@0-500 k@500-600 k@1500-1600", "code:op 600-1500"},
        {"T1: op@5000-5100 S1: k@5050-5100", "untraced 5000-5050"},
    };
    assert_examples(say_stretches, examples);
}

/* The device idles from 10 to 3010. */
#define GAP "S1: k@3010-3020#2 T1: launch@3009-3010#2 " FIRST
#define UNTRACED "late 0-1, untraced 10-3009, late 3009-3010"

TEST(a_long_gap_is_split_into_what_is_recorded_and_what_is_not)
{
    static const struct example examples[] = {
        {GAP, UNTRACED},
        {GAP "step@0-3020", UNTRACED},
        {GAP "op@10-1010", "late 0-1, code:op 10-1010, untraced 1010-3009, late 3009-3010"},
        {GAP "op@10-1009.999", "late 0-1009.999, untraced 1009.999-3009, late 3009-3010"},
        {GAP "op@10-2009", "late 0-1, code:op 10-2009, untraced 2009-3009, late 3009-3010"},
        {GAP "op@10-2009.001", "late 0-1, code:op 10-3010"},
        {GAP "op@1500-1600",
         "late 0-1, untraced 10-1500, late 1500-1600, untraced 1600-3009, late 3009-3010"},
        {GAP "graph@10-3009", "late 0-3010"},
        {GAP "graph@10-2500", "late 0-1, code:graph 10-3010"},
        {GAP "P1: frame@10-3009 builtin@20-3000", "late 0-1, code:builtin<frame 10-3010"},
        {"T1: launch@0-1#1 op@1-2 launch@19999-20000#2 op@10-18500 S1: k@1-10#1 k@20000-20010#2",
         "late 0-1, code:op 10-20000"},
    };
    assert_examples(say_stretches, examples);
}

TEST(of_overlapping_episodes_the_first_kind_that_concerns_the_launch_counts)
{
    static const struct example examples[] = {
        {GAP "load@10-3009", "late 0-1, input:load 10-3009, late 3009-3010"},
        {GAP "load@10-2000 load2@20-30 load3@2000-3009",
         "late 0-1, input:load 10-2000, input:load3 2000-3009, late 3009-3010"},
        {GAP "range@10-3009 load@100-200 P1: profiler@150-160 T1: jit@10-3000",
         "late 0-1, compile 10-100, input:load 100-150, out 150-160, input:load 160-200, "
         "compile 200-3000, late 3000-3010"},
        {GAP "T2: load@10-3009", UNTRACED},
        {GAP "T2: load@500-600", UNTRACED},
        {GAP "shadow@5-5 backward@2-8", UNTRACED},
        {GAP "T2: fetch@10-3009", "late 0-1, input:fetch 10-3009, late 3009-3010"},
        {GAP "T2: step@0-3020 load@10-3009", "late 0-1, input:load 10-3009, late 3009-3010"},
        {GAP "P2: profiler@10-3009", "late 0-1, out 10-3009, late 3009-3010"},
    };
    assert_examples(say_stretches, examples);
}

TEST(a_long_gap_goes_to_the_launcher_then_the_lead_then_the_busiest_thread)
{
    static const struct example examples[] = {
        {GAP "range@10-3009 T2: step@0-3020 op2@10-3009", "late 0-1, code:range 10-3010"},
        {GAP "T2: step@0-3020 range@10-3009 T3: op3@10-3009", "late 0-1, code:range 10-3010"},
        {GAP "op@10-1509 T2: op2@10-3009", "late 0-1, code:op2 10-3010"},
        {GAP "op@10-1509.001 T2: op2@10-3009",
         "late 0-1, code:op 10-1509.001, untraced 1509.001-3009, late 3009-3010"},
        {GAP "T2: op2@10-1510", UNTRACED},
        {GAP "T2: op2@10-1510.001", "late 0-1, code:op2 10-1510.001, untraced 1510.001-3010"},
        {GAP "T2: op2@10-1000 op2@2000-3000",
         "late 0-1000, untraced 1000-2000, code:op2 2000-3010"},
        {GAP "T2: call@10-3009", UNTRACED},
        {GAP "T2: op2@10-2800 T3: op3@10-2900", "late 0-1, code:op3 10-3010"},
        {GAP "T2: op2@10-2900 T3: op3@10-2800", "late 0-1, code:op2 10-3010"},
        {GAP "T2: op2@10-2900 T3: op3@10-2900", "late 0-1, code:op2 10-3010"},
        {GAP "T2: op2@0-1 sync@10-3015", UNTRACED},
        {GAP "P1: item@10-3015 T2: op2@10-2900", "late 0-1, code:op2 10-3010"},
        {GAP "P1: item@1509.999-3015", "late 0-1, untraced 10-3010"},
        {GAP "P1: item@1510-3015", "late 0-1, untraced 10-1510, code:item 1510-3010"},
    };
    assert_examples(say_stretches, examples);
}

#define RUNNING "S1: k@1-100#1 T1: launch@0-1#1 "
/* The device idles from 100 to 150. */
#define DRY "S1: k@150-160#2 T1: launch@149-150#2 " RUNNING

TEST(a_blocking_call_is_blamed_if_it_delays_the_next_launch)
{
    static const struct example examples[] = {
        {DRY "op@50-120 op2@55-115 sync@60-110", "late 0-1, blocked:sync<op 100-150"},
        {DRY "sync@20-95", "late 0-1, blocked:sync 100-150"},
        {DRY "sync@20-94.999", "late 0-150"},
        {DRY "sync@20-30 sync2@40-99", "late 0-1, blocked:sync2 100-150"},
        {DRY "sync@100-110", "late 0-1, blocked:sync 100-150"},
        {DRY "sync@100.001-110", "late 0-150"},
        {DRY "P1: item@20-149", "late 0-1, blocked:item 100-150"},
        {DRY "P1: item@20-149.001", "late 0-150"},
        {DRY "T2: sync@20-110", "late 0-150"},
        {DRY "T2: sync@20-98", "late 0-150"},
        {DRY "sync@20-98 T2: sync2@20-110", "late 0-1, blocked:sync 100-150"},
        {DRY "sync@20-98 P1: item@20-155", "late 0-1, blocked:sync 100-150"},
        {RUNNING "sync@101-200.999 launch@249-250#2 S1: k@250-260#2", "late 0-250"},
        {RUNNING "sync@101-201 launch@249-250#2 S1: k@250-260#2",
         "late 0-101, blocked:sync 101-201, late 201-250"},
        {RUNNING "sync@20-110", "late 0-1, out 100-110"},
        {RUNNING "sync@20-110 step@0-110", "late 0-1, blocked:sync 100-110"},
        {RUNNING "load@20-110", "late 0-1, input:load 100-110"},
    };
    assert_examples(say_stretches, examples);
}

TEST(a_long_call_blocks_if_the_device_runs_dry_in_it)
{
    static const struct example examples[] = {
        {DRY "call@5-105", "late 0-1, blocked:call 100-150"},
        {DRY "call@5.001-105", "late 0-150"},
        {DRY "launch@5-105", "late 0-150"},
        {DRY "graph@5-105", "late 0-150"},
        {DRY "op@5-105", "late 0-150"},
        {RUNNING "call@40-160", "late 0-160"},
        {RUNNING "call@39.998-160", "late 0-1, out 100-160"},
        {"S1: k@0-300 T1: call@10-399.999", "out 300-399.999"},
        {"S1: k@0-300 T1: call@10-400", "untraced 300-400"},
        {"S1: k@0-300 T1: call@10-300 op@300-350", "blocked:call 300-350"},
        {"S1: k@0-300 T1: call@10-299 op@299-350", "untraced 300-350"},
    };
    assert_examples(say_stretches, examples);
}

#define REFILLING RUNNING "sync@20-110 launch@149-150#2 launch@1259-1260#4 "
#define QUEUE " S1: k@150-1151#2 k@1151-1160#3 k@1260-1270#4"

TEST(late_launches_are_charged_to_a_sync_up_to_the_lead_that_it_took)
{
    static const struct example examples[] = {
        {DRY "sync@20-110 launch@259-260#3 S1: k@260-270#3",
         "late 0-1, blocked:sync 100-150, blocked:sync 160-200, late 200-260"},
        {DRY "sync@90-110 launch@259-260#3 S1: k@260-270#3",
         "late 0-1, blocked:sync 100-150, late 160-260"},
        {DRY "sync@20-110 sync2@155-165 launch@169-170#3 launch@259-260#4 "
             "S1: k@170-180#3 k@260-270#4",
         "late 0-1, blocked:sync 100-150, blocked:sync2 160-170, blocked:sync2 180-215, "
         "late 215-260"},
        {RUNNING "sync@90-100 launch@100-101#2 launch@149-150#3 S1: k@101-103#2 k@150-160#3",
         "late 0-1, blocked:sync 100-101, blocked:sync 103-112, late 112-150"},
        {REFILLING "launch@150-151#3" QUEUE, "late 0-1, blocked:sync 100-150, late 1160-1260"},
        {REFILLING "launch@150-151.001#3" QUEUE,
         "late 0-1, blocked:sync 100-150, blocked:sync 1160-1200, late 1200-1260"},
    };
    assert_examples(say_stretches, examples);
}

TEST(without_a_device_the_stretches_are_what_the_episodes_say)
{
    static const struct example examples[] = {
        {"T1: optimizer@0-90 forward@10-80 backward@20-70 jit@30-60 load@40-50",
         "optimizer 0-10, forward 10-20, backward 20-30, compiling 30-40, loading:load 40-50, "
         "compiling 50-60, backward 60-70, forward 70-80, optimizer 80-90"},
        {"T1: step@0-90 T2: backward@0-10 optimizer@10-20 load@20-30 jit@30-40 fetch@40-50",
         "backward 0-10, optimizer 10-20, loading:fetch 40-50"},
        {"T1: load@0-30 load2@10-20 load@40-40 sync@50-60 shadow@60-70", "loading:load 0-30"},
        {"T1: op@0-10 P1: profiler@0-100", "out 0-100"},
        {"T1: op@0-5 op@50-55.001 P1: profiler@0-100", ""},
        {"T1: range@0-90 op@0-10.001 P1: profiler@0-100", ""},
        {"T1: call@0-90 P1: profiler@0-100", "out 0-100"},
        {"T1: launch@0-1 P1: profiler@0-100", ""},
        {"T1: graph@0-1 P1: profiler@0-100", ""},
    };
    assert_examples(say_stretches, examples);
}

TEST(no_more_than_64_episodes_are_open_at_once)
{
    for (int open = 63; open <= 64; open++) {
        struct notation *notation = notation_of("T1: load@10-20");
        for (int i = 0; i < open; i++)
            notation_more(notation, "T1: forward@0-30");
        seal_notation(notation);
        assert_string_equal(description(notation, say_stretches),
                            open == 64 ? "forward 0-30"
                                       : "forward 0-10, loading:load 10-20, forward 20-30");
    }
}

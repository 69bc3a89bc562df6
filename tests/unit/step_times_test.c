/* What is gathered about threads and device work, and the figures of a step that come of it. */
#include "../../src/model/causes/inquiry.h"
#include "../support/notation.h"

static void say_works(struct notation *notation)
{
    struct inquiry inquiry;
    inquiry_open(&inquiry, notation->segment, notation->detail);
    vector_each (work, &inquiry.works)
        say(notation, "%s after %s by %s%s%s", slice_name(notation, work->slice),
            slice_name(notation, work->previous), slice_name(notation, work->launch),
            work->launch_is_later ? " or sooner" : "",
            work->launch_blocks
                ? text_printf(" blocking from %s", in_us(issue_time(&inquiry, work)))
                : "");
    vector_each (thread, &inquiry.threads)
        vector_each (sync, &thread->syncs)
            say(notation, "%s waits", slice_name(notation, *sync));
    inquiry_close(&inquiry);
}

TEST(device_work_knows_its_launch_and_what_is_ahead_of_it)
{
    static const struct example examples[] = {
        {"S1: pass@0-99 region@0-99 loop@0-99 k@1-5 mark@6-7 k2@8-8 stall@9-10",
         "k after - by -, stall after k by -"},
        {"S1: loop@0-9 k@1-5 k3@20-30 S2: k2@3-4",
         "k after - by -, k2 after - by -, k3 after k by -"},
        {"T1: launch@0-1#1 launch2@1-2#2 S1: k@1-2#1 k2@2-3 k3@3-4#2 k4@4-5",
         "k after - by launch, k2 after k by launch2 or sooner, k3 after k2 by launch2, "
         "k4 after k3 by -"},
        {"T1: sync@1-50#1 S1: copy@10-20#1", "copy after - by sync blocking from 1, sync waits"},
        {"S1: k@0-5 S2: k2@0-4 S3: k3@0-6", "k after - by -, k2 after - by -, k3 after - by -"},
        {"T1: sync@0-9 sync2@0-5 S1: k@0-1", "k after - by -, sync waits, sync2 waits"},
        {"T1: sync@1-50#1 S1: k@10-20#1", "k after - by sync, sync waits"},
        {"T1: call@1-50#1 S1: readback@10-50#1",
         "readback after - by call blocking from 1, call waits"},
        {"T1: call@1-50#1 S1: readback@10-50.001#1", "readback after - by call"},
        {"T1: op@1-50#1 S1: readback@10-20#1", "readback after - by op"},
        {"T1: call@1-500#1 S1: copy@10-110#1", "copy after - by call blocking from 1, call waits"},
        {"T1: call@1-500#1 S1: copy@10-109.999#1", "copy after - by call"},
    };
    assert_examples(say_works, examples);
}

static void say_lead(struct notation *notation)
{
    struct inquiry inquiry;
    inquiry_open(&inquiry, notation->segment, notation->detail);
    say(notation, "%u of %zu", inquiry.lead + 1, inquiry.threads.count);
    inquiry_close(&inquiry);
}

TEST(the_lead_marks_the_steps_or_else_has_the_most_to_show)
{
    static const struct example examples[] = {
        {"S1: k@0-1 N1: mark@0-1 I1: mark@0-0 A1: mark@0-1", "0 of 0"},
        {"T1: op@0-1 P1: frame@0-1 M1: step@0-1 T11: op@0-1", "1 of 2"},
        {"T1: op@0-1 op@1-2 T2: step@0-1", "2 of 2"},
        {"T1: step@0-1 T2: op@0-1 op@1-2", "1 of 2"},
        {"T1: step@0-1 T2: step@0-1 op@0-1", "1 of 2"},
        {"T1: step@0-1 T2: op@0-1 steps=op", "2 of 2"},
        {"M1: mark@0-1 P2: frame@0-1", "2 of 2"},
        {"P1: frame@0-1 M2: mark@0-1", "1 of 2"},
        {"T1: call@0-1 call@1-2 T2: op@0-1", "2 of 2"},
        {"T1: call@0-1 call@1-2 T2: gloo@0-1", "2 of 2"},
        {"T1: call@0-1 call@1-2 T2: launch@0-1 call@1-2", "2 of 2"},
        {"T1: call@0-1 call@1-2 T2: echo@0-1", "1 of 2"},
        {"T1: op@0-1 T2: call@0-1 call@1-2", "1 of 2"},
        {"T1: op@0-1 T2: op@0-1", "1 of 2"},
        {"T1: op@0-1 op@1-2 T2: op@0-1", "1 of 2"},
        {"T1: op@0-1 T2: op@0-1 op@1-2 T3: op@0-1", "2 of 3"},
    };
    assert_examples(say_lead, examples);
}

TEST(a_thread_that_readers_list_first_leads_before_a_busier_one)
{
    static const struct {
        int first, second;
        const char *wanted;
    } orders[] = {{0, -1, "2 of 2"},
                  {-1, -2, "2 of 2"},
                  {-1, 0, "1 of 2"},
                  {5, 0, "1 of 2"},
                  {-1, -1, "1 of 2"}};
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        struct notation *notation = notation_of("T1: op@0-1 op@1-2 T2: op@0-1");
        notation->draft.tracks.items[0].thread_order = orders[i].first;
        notation->draft.tracks.items[1].thread_order = orders[i].second;
        seal_notation(notation);
        assert_string_equal(description(notation, say_lead), orders[i].wanted);
    }
}

static void say_busy_spans(struct notation *notation)
{
    struct inquiry inquiry;
    inquiry_open(&inquiry, notation->segment, notation->detail);
    vector_each (thread, &inquiry.threads)
        vector_each (span, &thread->busy)
            say(notation, "%s", span_in_us(*span));
    inquiry_close(&inquiry);
}

TEST(a_thread_is_busy_in_ops_and_across_short_pauses)
{
    static const struct example examples[] = {
        {"T1: step@0-900 range@0-900 op@10-20 mark@30-800 op@850-850 P1: frame@0-900", "10-20"},
        {"T1: range@0-20 op@10-20 op@120-130 op@500-600", "10-130, 500-600"},
        {"T1: op@0-20 op@120-120", "0-120"},
        {"T1: op@0-500 P1: item@10-20 S1: k@0-1", "0-500"},
        {"T1: sync@0-10 P1: item@500-600 S1: k@0-1", "0-10, 500-600"},
        {"T1: sync@0-300 op@10-20 P1: item@500-600", "10-20"},
    };
    assert_examples(say_busy_spans, examples);
}

static void say_host_code(struct notation *notation)
{
    struct inquiry inquiry;
    span_list holes = {0};
    inquiry_open(&inquiry, notation->segment, notation->detail);
    struct host_code code = name_host_code(&inquiry, inquiry.lead, notation->window);
    say(notation, "%s %s from %s", code.holds_it_all ? "all" : "some",
        slice_name(notation, code.slice), slice_name(notation, code.caller));
    find_unrecorded(&inquiry, inquiry.lead, notation->window, &holes);
    vector_each (hole, &holes)
        say(notation, "hole %s", span_in_us(*hole));
    vector_free(&holes);
    inquiry_close(&inquiry);
}

#define STEP "T1: step@0-100 "

TEST(host_code_is_the_innermost_slice_with_nine_tenths_or_else_the_largest)
{
    static const struct example examples[] = {
        {STEP, "some - from -, hole 0-100"},
        {STEP "op@0-90", "all op from -"},
        {STEP "op@0-89.999", "some op from -"},
        {STEP "op@0-40 op2@40-50 op@50-100", "all op from -"},
        {STEP "op@0-40 op2@40-51 op@51-100", "some op from -"},
        {STEP "op@0-50 op2@0-50", "some op from -"},
        {STEP "op@0-50 P1: frame@0-60", "some frame from -"},
        {STEP "op@0-61 P1: frame@0-60", "some op from -"},
        {STEP "op@0-50 op2@50-70 P1: frame@0-50", "some frame from -"},
        {STEP "op@0-100 op2@0-99 call@0-95 op3@0-50", "all call from op"},
        {STEP "op@0-100 op2@0-100", "all op2 from op"},
        {STEP "op@0-100 call@0-99 op2@0-98", "all op2 from -"},
        {STEP "range@0-100 op@0-99 op2@0-95", "all op2 from range"},
        {STEP "range@0-95", "all range from -"},
        {STEP "op@0-99 P1: frame@0-100 frame2@0-98 builtin@0-95", "all builtin from frame2"},
        {STEP "op@0-95 P1: builtin@0-100", "all op from -"},
        {STEP "op@0-100 window@50-50", "some - from -"},
        {"T1: op@0-100 steps=op", "some - from -, hole 0-100"},
        {STEP "steps=op", "some - from -, hole 0-100"},
        {"T1: step@0-5000 step2@0-5000 op@1000-1100 P1: frame@2099.999-3000",
         "some frame from -, hole 0-1000, hole 3000-5000"},
    };
    assert_examples(say_host_code, examples);
}

static void say_parts(struct notation *notation)
{
    struct ledger ledger = {0};
    struct step step = time_as_step(notation->segment, notation->detail, notation->window, &ledger);
    for (enum step_part part = 0; part < STEP_PARTS; part++)
        if (step.parts[part])
            say(notation, "%s %s", step_part_name(part), in_us(step.parts[part]));
    if (step.bubble_ns)
        say(notation, "bubble %s", in_us(step.bubble_ns));
    ledger_free(&ledger);
}

TEST(compute_hides_communication_and_both_hide_copies)
{
    static const struct example examples[] = {
        {"S1: k@0-10 S2: nccl@5-30 S3: copy@0-70 S4: loop@0-150",
         "compute 90, communication 20, copy 40"},
        {"S1: k@0-10 S11: nccl@5-30 copy@30-70", "compute 10, communication 20, copy 40"},
        {"S1: k@0-10 S2: send@5-20 send@25-27 S3: nccl@0-40",
         "compute 10, communication 30, bubble 12"},
        {"S1: k@0-10 k@15-20 k@100-110 window@12-90", "compute 5, queued 3, untraced host time 70"},
        {"S1: k@0-10 k@100-110 P1: profiler@10-70", "compute 20, untraced host time 30"},
        {"S1: k@10-20 window@0-99", "compute 10"},
        {"S1: k@10-20 window@30-99", ""},
    };
    assert_examples(say_parts, examples);
}

TEST(without_a_device_the_parts_are_the_hosts)
{
    static const struct example examples[] = {
        {STEP "op@0-10 load@10-30 jit@30-35 backward@40-70 optimizer@70-85",
         "input 20, compilation 5, forward 10, backward 30, optimizer 15, untraced 20"},
        {STEP "backward@0-100 op@0-10 T2: gloo@0-40", "communication 30, backward 70"},
        {STEP "forward@0-100 T2: gloo@0-40", "communication 40, forward 60"},
        {STEP "optimizer@0-100 T2: gloo@0-40", "optimizer 100"},
        {STEP "T2: load@0-30 T3: gloo@0-40", "communication 10, forward 30, untraced 60"},
        {STEP "sync@0-30", "untraced 100"},
        {STEP "sync@0-30 gloo@50-55", "communication 35, untraced 65"},
        {"T1: range@0-999.999", "untraced 999.999"},
        {"T1: range@0-1000", "host code 1000"},
        {"T1: step@0-2000 range@0-1000", "untraced 2000"},
    };
    assert_examples(say_parts, examples);
}

static void say_culprits(struct notation *notation)
{
    vector_each (step, &notation->segment->steps) {
        for (uint32_t i = step->culprits.first; i < step->culprits.end; i++) {
            const struct culprit *culprit = &notation->segment->ledger.culprits.items[i];
            say(notation, "%d: %s %s<%s %ux %s at %s", (int)step->number,
                step_part_name(culprit->part), op_name(notation, culprit->op),
                op_name(notation, culprit->caller), culprit->times, in_us(culprit->ns),
                span_in_us(culprit->longest));
        }
    }
}

TEST(each_step_lists_its_own_culprits_with_their_longest_time)
{
    static const struct example examples[] = {
        {STEP "load@0-10 load@20-40 load2@40-45 load@50-70 backward@80-90",
         "0: input load<- 3x 50 at 20-40, 0: input load2<- 1x 5 at 40-45"},
        {STEP "step1@100-200 T2: fetch@90-130",
         "0: input fetch<- 1x 10 at 90-100, 1: input fetch<- 1x 30 at 100-130"},
        {STEP "step1@100-200 load@90-100 load2@100-130",
         "0: input load<- 1x 10 at 90-100, 1: input load2<- 1x 30 at 100-130"},
        {STEP "S1: k@0-10 k@15-60", "0: untraced host time -<- 1x 40 at 60-100"},
        {"T1: step@0-1000 P1: frame@0-1000 builtin@0-990",
         "0: host code builtin<frame 1x 1000 at 0-1000"},
        {"T1: step@0-1000 range@0-1000", "0: host code range<- 1x 1000 at 0-1000"},
    };
    assert_examples(say_culprits, examples);
}

static void say_steps(struct notation *notation)
{
    vector_each (step, &notation->segment->steps)
        say(notation, "%d: %s device %s%s%s%s", (int)step->number, span_in_us(step->accounted),
            in_us(step->device_ns), step->partial ? " partial" : "", step->mode ? " " : "",
            atom_text(step->mode));
}

#define TWO STEP "step1@100-200 launch@0-1#1 launch@100-101#5 "

TEST(a_step_is_accounted_until_the_work_that_it_launched_is_done)
{
    static const struct example examples[] = {
        {TWO "S1: k@10-150#1 k@150-160#5", "0: 0-150 device 140, 1: 150-200 device 10"},
        {TWO "S1: k@10-250#1 k@250-260#5", "0: 0-250 device 240, 1: 250-260 device 10"},
        {TWO "op@150-160 S1: k@10-250#1", "0: 0-250 device 240, 1: 250-250 device 0"},
        {TWO "S1: k@10-50#1 k@110-120#5 S2: k@20-30#1 k@40-60#1 k@130-140#1",
         "0: 0-140 device 60, 1: 140-200 device 10"},
        {TWO "S1: k@10-20#1 k@30-40 k@110-300#5 kept@0-250",
         "0: 0-100 device 10, 1: 100-250 device 190"},
        {TWO "launch@210-211#7 S1: k@10-20#1 k@110-120#5 k@220-230#7",
         "0: 0-100 device 10, 1: 100-200 device 10"},
        {STEP "launch@0-1#1 S1: k@0-30 k@40-50#1 S2: k@5-20", "0: 30-100 device 10"},
        {STEP "launch@110-111#1 S1: k@0-100 k@120-130#1", "0: 100-100 device 0 partial"},
        {STEP "T2: step1@50-150 op@60-70", "0: 0-100 device 0, 1: 50-150 device 0"},
        {STEP "step1@100-200 S1: k@50-130", "0: 0-100 device 50, 1: 100-200 device 30"},
        {STEP "step1@100-200 eval@110-120 eval@300-310",
         "0: 0-100 device 0, 1: 100-200 device 0 eval"},
    };
    assert_examples(say_steps, examples);
}

static void say_partial_steps(struct notation *notation)
{
    vector_each (step, &notation->segment->steps)
        if (step->partial)
            say(notation, "%d", (int)step->number);
}

TEST(a_last_step_is_opened_in_vain_if_it_is_short_and_does_nothing)
{
    static const struct example examples[] = {
        {STEP "step1@100-109.999", "1"},
        {STEP "step1@100-110", ""},
        {STEP "step1@100-150 sync@100-145", "1"},
        {STEP "step1@100-105 op@100-101", ""},
        {STEP "step1@100-105 load@100-101", ""},
        {STEP "step1@100-105 step2@105-200", ""},
        {STEP "step1@100-105 S1: k@0-10", ""},
        {STEP "step1@100-105 launch@0-1#1 S1: k@1-10#1", "1"},
        {STEP "step1@100-105 sync@100-101#1 S1: k@101-110#1", ""},
        {STEP "step1@100-200 recording@0-200", ""},
        {STEP "step1@100-200 op@100-150 recording@0-199.999", "1"},
        {STEP "step1@100-200 kept@0-200", ""},
        {STEP "step1@100-200 kept@0.001-200", "0"},
    };
    assert_examples(say_partial_steps, examples);
}

static void say_waits(struct notation *notation)
{
    const struct segment *segment = notation->segment;
    const struct step *step = segment->steps.count ? segment->steps.items : &segment->whole;
    say(notation, "input %s starved %s compile %s", in_us(step->input_ns), in_us(step->starved_ns),
        in_us(step->compile_ns));
}

TEST(a_step_is_starved_in_the_part_of_its_input_with_no_device_work)
{
    static const struct example examples[] = {
        {STEP "load@0-10 load@20-50 jit@60-65", "input 40 starved 40 compile 5"},
        {STEP "load@0-10 load@20-50 load@60-70 S1: k@5-30 tune@62-63",
         "input 50 starved 34 compile 1"},
        {STEP "T2: load@0-10 fetch@20-50 jit@60-65", "input 30 starved 30 compile 5"},
        {STEP "S1: infeed@0-10 stall@10-30", "input 10 starved 10 compile 0"},
        {"T1: step@50-100 T2: fetch@0-10 fetch@20-30 fetch@40-60 fetch@90-120 S1: k@0-55 k@98-130",
         "input 20 starved 13 compile 0"},
        {"T1: load@0-10 jit@10-30 S1: k@0-4", "input 10 starved 6 compile 20"},
    };
    assert_examples(say_waits, examples);
}

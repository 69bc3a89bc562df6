#include "../support/job.h"

/* Steps of 100 ms, in which the last rank is late by so many microseconds. */
static void write_ranks(int count, int late, int steps, int clock)
{
    for (int rank = 0; rank < count; rank++) {
        int own = rank == count - 1 ? late : 0;
        write_job(text_printf("run/%d", rank), (struct job){.untraced = own,
                                                            .compute = 95000 - late,
                                                            .collective = 5000 + late - own,
                                                            .steps = steps,
                                                            .rank = rank,
                                                            .world_size = count,
                                                            .clock = rank == 1 ? clock : 0});
    }
}

static const char *verdict(const char *path)
{
    return json_text_of(proftop_json(text_printf("report %s", path)), "ranks_verdict");
}

static double figure(const char *arguments, const char *member, const char *key)
{
    return json_value_of(
        json_row(proftop_json(text_printf("report %s", arguments)), "ranks", "name", member), key);
}

TEST(the_straggler_has_the_shortest_collectives_and_the_network_is_not_blamed)
{
    write_ranks(3, 20000, 6, 0);
    assert_string_equal(verdict("run"), "rank 2 keeps the others waiting 20.0 ms a step; it spends "
                                        "20.0 ms more on untraced host code.");
    assert_string_equal(findings_in("run"), "straggler");
    assert_contains(proftop("report run").out, "over 18 steps of 3 ranks");
    assert_near(json_value_of(finding_in("run", "straggler"), "rank"), 2, 0);
    assert_near(figure("run", "rank 0", "waiting_ns"), 120 * MS, 0);
    assert_near(figure("run", "rank 0", "transfer_ns"), 30 * MS, 0);
    assert_near(figure("run", "rank 2", "waiting_ns"), 0, 0);
}

TEST(a_straggler_costs_a_twentieth_of_the_step)
{
    write_ranks(2, 6000, 6, 0);
    assert_string_equal(findings_in("run"), "straggler");
    write_ranks(2, 4000, 6, 0);
    assert_string_equal(findings_in("run"), "");
    assert_contains(verdict("run"), "No rank keeps the others waiting");
}

TEST(two_collectives_cannot_tell_who_is_late)
{
    write_ranks(2, 20000, 2, 0);
    assert_contains(verdict("run"), "Cannot tell");
    assert_null(finding_in("run", "straggler"));
}

TEST(a_clock_offset_is_estimated_blames_nobody_and_is_applied_on_request)
{
    write_ranks(3, 20000, 6, 30000);
    assert_contains(verdict("run"), "rank 2 keeps the others waiting 20.0 ms");
    assert_near(figure("run", "rank 1", "clock_offset_ns"), 30 * MS, 0);
    assert_near(figure("run", "rank 2", "clock_offset_ns"), 0, 0);
    assert_near(figure("run --align-clocks", "rank 1", "clock_offset_ns"), 0, 0);
    assert_contains(proftop("steps run --rank 1 --format csv").out, ",1700000000030000000,");
    assert_contains(proftop("steps run --rank 1 --align-clocks --format csv").out,
                    ",1700000000000000000,");
}

struct call {
    const char *name;
    int from_ms[2], to_ms[2]; /* per rank, inside a step of 100 ms */
};

/* Six steps, which take the calls in turn, `per_step` at a time. */
static const char *verdict_on_calls(const struct call *calls, int count, int per_step)
{
    for (int rank = 0; rank < 2; rank++) {
        const char *events = "";
        for (int i = 0; i < 6 * per_step; i++) {
            const struct call *call = &calls[i % count];
            int start = i / per_step * 100000;
            if (i % per_step == 0)
                events = text_printf("%s{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d',"
                                     "'tid':1,'ts':%d,'dur':100000},",
                                     events, 10 + i / per_step, start);
            events = text_printf(
                "%s{'ph':'X','cat':'user_annotation','name':'gloo:%s','tid':2,'ts':%d,'dur':%d},",
                events, call->name, start + 1000 * call->from_ms[rank],
                1000 * (call->to_ms[rank] - call->from_ms[rank]));
        }
        write_json_file(
            text_printf("run/%d", rank),
            text_printf("{'distributedInfo':{'rank':%d},'traceEvents':[%s]}", rank, events));
    }
    return verdict("run");
}

TEST(ranks_that_take_turns_have_no_straggler)
{
    const struct call calls[] = {{"all_reduce", {50, 80}, {90, 90}},
                                 {"all_reduce", {80, 50}, {90, 90}}};
    assert_contains(verdict_on_calls(calls, 2, 1), "they take turns");
}

TEST(ends_that_differ_cast_doubt_unless_the_collective_is_one_way)
{
    struct call calls[] = {{"broadcast", {0, 0}, {1, 15}},
                           {"broadcast", {20, 20}, {35, 21}},
                           {"all_reduce", {50, 80}, {90, 90}}};
    assert_contains(verdict_on_calls(calls, 3, 3), "rank 1 keeps the others waiting 30.0 ms");
    calls[0].name = calls[1].name = "all_gather";
    assert_contains(verdict_on_calls(calls, 3, 3), "Cannot tell");
}

/* Each negotiation is of another tensor, and starts `gap_us` after the one before. */
static const char *verdict_on_ticks(int count, int late_us, int gap_us)
{
    const char *events = "{'name':'process_name','ph':'M','pid':0,"
                         "'args':{'start_time_since_epoch_in_micros':1700000000000000}},";
    for (int id = 1, at = 0; id <= count; id++, at += gap_us)
        events = text_printf("%s{'name':'process_name','ph':'M','pid':%d,'args':{'name':'w%d'}},"
                             "{'ph':'B','name':'NEGOTIATE_ALLREDUCE','ts':%d,'pid':%d},"
                             "{'ph':'X','name':'0','ts':%d,'pid':%d,'dur':0},"
                             "{'ph':'X','name':'1','ts':%d,'pid':%d,'dur':0},"
                             "{'ph':'E','ts':%d,'pid':%d},",
                             events, id, id, at, id, at + 1, id, at + 1 + late_us, id,
                             at + 2 + late_us, id);
    write_json_file("timeline.json", text_printf("[%s]", events));
    return verdict("timeline.json");
}

TEST(horovod_ticks_name_a_rank_that_is_steadily_last)
{
    assert_string_equal(verdict_on_ticks(16, 4000, 10000),
                        "rank 1 is last in 16 of 16 negotiations, by 4.00 ms on average.");
    assert_near(json_value_of(finding_in("timeline.json", "straggler"), "rank"), 1, 0);
    assert_contains(verdict_on_ticks(15, 4000, 10000), "Cannot tell");
    assert_contains(verdict_on_ticks(16, 400, 10000), "No rank is steadily late");
}

TEST(one_wait_that_holds_up_many_tensors_makes_no_straggler)
{
    assert_contains(verdict_on_ticks(16, 4000, 10), "on only 1 occasion");
    assert_null(finding_in("timeline.json", "straggler"));
}

TEST(devices_that_share_a_clock_are_not_moved_by_aligning)
{
    const char *events = "";
    for (int i = 0; i < 8; i++)
        events = text_printf("%s{'ph':'X','cat':'kernel','name':'ncclKernel_AllReduce','pid':%d,"
                             "'tid':7,'ts':%d,'dur':%d},",
                             events, i % 2, i / 2 * 1000, 500 + i % 2 * 20);
    write_json_file("t", text_printf("[%s]", events));
    assert_near(figure("t", "GPU 1", "clock_offset_ns"), 20 * US, 0);
    assert_near(json_value_of(proftop_json("info t"), "end_ns"), 3520 * US, 0);
    assert_string_equal(proftop("report t --align-clocks --format json").out,
                        proftop("report t --format json").out);
}

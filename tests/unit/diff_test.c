#include "../support/job.h"

#include <proftop/analysis/diff.h>

TEST(a_diff_says_where_the_change_came_from)
{
    write_job("a", (struct job){.input = 40000, .compute = 60000});
    write_job("b", (struct job){.input = 15000, .compute = 60000, .steps = 9});
    const cJSON *diff = proftop_json("diff a b"), *kernel = json_row(diff, "ops", "name", "gemm");
    assert_string_equal(json_text_of(diff, "verdict"),
                        "Steps are 25.0 % shorter, 75.0 ms against 100 ms. Most of that is idle "
                        "time due to input (-25.0 ms); device compute is unchanged.");
    assert_near(json_value_of(cJSON_GetObjectItem(diff, "step"), "after_ns"), 75 * MS, 0);
    assert_near(json_value_of(kernel, "before_ns"), 60 * MS, 0);
    assert_near(json_value_of(kernel, "after_ns"), 60 * MS, 0);
    assert_near(json_value_of(kernel, "after_count"), 9, 0);
    assert_contains(proftop("diff a b").errors, "only one capture");
}

TEST(a_diff_of_equal_runs_blames_nothing)
{
    write_job("a", (struct job){.input = 40000, .compute = 60000});
    assert_string_equal(json_text_of(proftop_json("diff a a"), "verdict"),
                        "Steps are as long as before, 100 ms.");
    assert_int_equal(proftop("diff a a --fail-above 0%").status, 0);
}

TEST(a_diff_names_new_and_vanished_ops_and_unlike_machines)
{
    write_job("a", (struct job){.compute = 9000, .world_size = 2, .device_model = "V100"});
    write_job(
        "b",
        (struct job){.compute = 9000, .world_size = 8, .device_model = "H100", .kernel = "fused"});
    const cJSON *diff = proftop_json("diff a b");
    assert_string_equal(json_text_of(json_row(diff, "ops", "name", "gemm"), "status"), "vanished");
    assert_string_equal(json_text_of(json_row(diff, "ops", "name", "fused"), "status"), "new");
    assert_contains(proftop("diff a b").errors, "V100 before, H100 after");
    assert_contains(proftop("diff a b").errors, "2 before, 8 after");
    assert_lacks(proftop("diff a a").errors, "differs");
}

TEST(a_diff_tells_apart_ops_that_share_a_short_name)
{
    const char *start = "[{'ph':'X','cat':'user_annotation','ts':0,'dur':9,"
                        "'name':'enumerate(DataLoader)#";
    write_json_file("a", text_printf("%sSingle.__next__'}]", start));
    write_json_file("b", text_printf("%sMulti.__next__'}]", start));
    assert_contains(proftop("diff a b").out, "#Multi.__next__");
    assert_lacks(proftop("diff a a").out, "#Single");
    assert_contains(proftop("diff a b --filter ^DataLoader.__next__$").out, "#Multi.__next__");
}

TEST(a_filter_picks_the_same_ops_in_a_diff_as_in_the_op_table)
{
    static const char *const filters[] = {"^DataLoader", "^enumerate", "^aten::conv"};
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        const cJSON *ops = proftop_json(text_printf("ops testdata/demo --filter %s", filters[i]));
        const cJSON *diff =
            proftop_json(text_printf("diff testdata/demo testdata/demo --filter %s", filters[i]));
        int count = cJSON_GetArraySize(cJSON_GetObjectItem(ops, "ops"));
        assert_true(count > 0);
        assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(diff, "ops")), count);
    }
}

TEST(fail_above_exits_with_3_only_beyond_the_limit)
{
    write_job("a", (struct job){.compute = 100000});
    write_job("b", (struct job){.compute = 105000});
    struct outcome outcome = proftop("diff a b --fail-above 4.9%");
    assert_int_equal(outcome.status, 3);
    assert_contains(outcome.errors, "5.0 % slower");
    assert_contains(outcome.out, "gemm");
    assert_int_equal(proftop("diff a b --fail-above 5%").status, 0);
    assert_int_equal(proftop("diff b a --fail-above 1%").status, 0);
    assert_int_equal(proftop("diff a b").status, 0);
}

TEST(fail_above_does_not_pass_what_it_cannot_compare)
{
    write_job("steps", (struct job){.compute = 100000});
    write_job("unmarked", (struct job){.compute = 200000, .marker = "train_step"});
    assert_int_equal(proftop("diff unmarked steps --fail-above 5%").status, 1);
    assert_contains(proftop("diff unmarked steps").out, "Only one side marks steps");
    assert_int_equal(proftop("diff steps testdata/scalars --fail-above 5%").status, 1);
    assert_int_equal(proftop("diff steps gone --fail-above 5%").status, 1);
    assert_int_equal(proftop("diff steps").status, 2);
}

TEST(a_window_that_cuts_steps_does_not_thin_out_the_ops_of_a_step)
{
    const cJSON *diff = proftop_json("diff testdata/demo testdata/demo --window step:70");
    const cJSON *ops = proftop_json("ops testdata/demo --window step:70");
    double of_both_ranks =
        json_value_of(json_row(ops, "ops", "name", "aten::convolution_backward"), "self_ns");
    assert_near(
        json_value_of(json_row(diff, "ops", "name", "aten::convolution_backward"), "before_ns"),
        of_both_ranks / 2, of_both_ranks / 50);
}

TEST(a_side_without_a_timeline_is_not_shown_as_zero)
{
    struct outcome outcome = proftop("diff testdata/scalars testdata/demo");
    assert_lacks(outcome.out, "0 ns");
    assert_lacks(outcome.errors, "world size");
}

TEST(steps_whose_ops_were_dropped_do_not_thin_out_the_ops_of_a_step)
{
    for (int capture = 0; capture < 2; capture++)
        write_job(text_printf("run/%d", capture), (struct job){.compute = 50000,
                                                               .first_step = 10 + 50 * capture,
                                                               .world_size = 1,
                                                               .clock = 9000000 * capture});
    const struct run *whole = load("run"), *thinned = load("run");
    struct sealed stub = segment_stub(thinned->tiles.items[0].segment);
    thinned->tiles.items[0].segment = stub.segment;
    thinned->tiles.items[0].detail = NULL;
    struct scope scope = {whole->extent, NULL};
    struct diff diff =
        diff_of((const struct run *[]){whole, thinned}, (struct scope[]){scope, scope});
    assert_int_equal(diff.completeness.dropped_files, 1);
    assert_true(diff.ops.count > 0);
    vector_each (op, &diff.ops)
        assert_int_equal(op->self_ns[AFTER], op->self_ns[BEFORE]);
    diff_free(&diff);
    sealed_release(stub);
}

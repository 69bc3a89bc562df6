#include "../support/job.h"

static const cJSON *step_at(const char *arguments, int index)
{
    return cJSON_GetArrayItem(
        cJSON_GetObjectItem(proftop_json(text_printf("steps %s", arguments)), "steps"), index);
}

static double median_step(const char *arguments)
{
    return json_value_of(proftop_json(text_printf("report %s", arguments)), "step_ns");
}

TEST(a_step_has_its_input_wait_and_the_work_that_it_launched)
{
    write_job("t", (struct job){.input = 30000, .compute = 60000, .copy = 10000});
    const cJSON *step = step_at("t", 2);
    assert_near(json_value_of(step, "step"), 12, 0);
    assert_near(json_value_of(step, "dur_ns"), 100 * MS, 0);
    assert_near(json_value_of(step, "starved_ns"), 30 * MS, 0);
    assert_near(json_value_of(step, "device_ns"), 70 * MS, 0);
    assert_near(json_value_of(step_at("t --window step:14", 0), "step"), 14, 0);
    assert_null(step_at("t --window step:14", 1));
    write_job("t", (struct job){.input = 30000, .compute = 70000, .hides_input = true});
    assert_near(json_value_of(step_at("t", 2), "input_ns"), 30 * MS, 0);
    assert_near(json_value_of(step_at("t", 2), "starved_ns"), 0, 0);
}

TEST(without_a_device_its_figures_are_unknown)
{
    write_job("t", (struct job){.input = 30000, .host_op = 70000});
    assert_true(cJSON_IsNull(cJSON_GetObjectItem(step_at("t", 0), "starved_ns")));
    assert_true(cJSON_IsNull(cJSON_GetObjectItem(step_at("t", 0), "device_ns")));
}

TEST(a_long_step_is_warm_up_at_the_start_and_an_outlier_later)
{
    struct job job = {.compute = 100000, .first_step = 1, .odd_step = 1, .odd_extra = 300000};
    write_job("t", job);
    assert_string_equal(json_text_of(step_at("t", 0), "mark"), "warm-up");
    assert_contains(proftop("report t").out, "from 100 ms to 100 ms, over 5 steps");
    job.odd_step = 4;
    write_job("t", job);
    assert_string_equal(json_text_of(step_at("t", 0), "mark"), "");
    assert_string_equal(json_text_of(step_at("t --window step:4", 0), "mark"), "outlier");
    job.steps = 4;
    write_job("t", job);
    assert_string_equal(json_text_of(step_at("t", 3), "mark"), "outlier");
    job.odd_extra = 190000;
    write_job("t", job);
    assert_string_equal(json_text_of(step_at("t", 3), "mark"), "");
}

TEST(a_marker_that_outlasts_the_recording_is_partial_and_stays_out_of_the_median)
{
    write_json_file(
        "t", "[{'ph':'X','cat':'Trace','name':'PyTorch Profiler (0)','ts':0,'dur':150},"
             "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#5','ts':0,'dur':100},"
             "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#6','ts':100,'dur':90000},"
             "{'ph':'X','cat':'cpu_op','name':'aten::mm','ts':110,'dur':30}]");
    assert_string_equal(json_text_of(step_at("t", 1), "mark"), "partial");
    assert_near(median_step("t"), 100 * US, 0);
}

TEST(any_op_can_mark_steps)
{
    write_job("t", (struct job){.input = 30000, .compute = 70000, .marker = "train_step"});
    assert_null(step_at("t", 0));
    assert_contains(proftop("steps t").out, "--step-name");
    assert_true(cJSON_IsNull(cJSON_GetObjectItem(proftop_json("report t"), "step_ns")));
    assert_near(json_value_of(step_at("t --step-name train_step", 5), "starved_ns"), 30 * MS, 0);
    assert_near(median_step("t --step-name train_step"), 100 * MS, 0);
}

TEST(a_kernel_belongs_to_the_step_that_launched_it_and_sets_the_pace)
{
    const char *events = "";
    for (int step = 0; step < 3; step++)
        events = text_printf(
            "%s{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d','pid':9,'ts':%d,'dur':10}"
            ","
            "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'ts':%d,'dur':1,"
            "'args':{'correlation':%d}},"
            "{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':7,'ts':%d,'dur':1000,"
            "'args':{'correlation':%d}},",
            events, step + 5, 10 * step, 10 * step, step + 1, 1000 * step, step + 1);
    write_json_file("t", text_printf("[%s]", events));
    assert_near(json_value_of(step_at("t", 2), "dur_ns"), 10 * US, 0);
    assert_near(json_value_of(step_at("t", 2), "device_ns"), MS, 0);
    assert_near(median_step("t"), MS, 0);
}

TEST(each_moment_of_a_step_is_in_exactly_one_part)
{
    static const char *const names[] = {"input",        "untraced host time", "host code",
                                        "compute",      "synchronisation",    "copy",
                                        "communication"};
    write_job("t", (struct job){1000, 2000, 3000, 4000, 5000, 6000, 7000});
    const cJSON *report = proftop_json("report t");
    assert_int_equal(cJSON_GetArraySize(cJSON_GetObjectItem(report, "parts")), COUNT_OF(names));
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const cJSON *part = json_row(report, "parts", "name", names[i]);
        assert_near(json_value_of(part, "time_ns"), (double)(i + 1) * MS, 0);
        assert_near(json_value_of(part, "share"), (double)(i + 1) / 28, 1e-6);
    }
}

TEST(a_real_cpu_step_splits_into_phases_that_add_up_to_its_length)
{
    static const char *const names[] = {"input", "forward", "backward", "optimizer", "untraced"};
    const cJSON *report = proftop_json("report testdata/planted/loader --window step:6");
    double sum = 0;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        sum += json_value_of(json_row(report, "parts", "name", names[i]), "time_ns");
    assert_near(sum, json_value_of(step_at("testdata/planted/loader --window step:6", 0), "dur_ns"),
                0);
}

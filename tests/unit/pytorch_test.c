#include "../support/testing.h"

#include <proftop/analysis/devices.h>
#include <proftop/analysis/steps.h>

#include <math.h>

TEST(real_pytorch_rows_equal_its_own_key_averages)
{
    const struct run *run = load("testdata/pytorch");
    cJSON *averages = cJSON_Parse(read_file("testdata/answers/pytorch.json")->data);
    assert_true(cJSON_GetArraySize(averages) > 30);
    for (const cJSON *wanted = averages->child; wanted; wanted = wanted->next) {
        struct op_row row = host_row(run, wanted->string);
        assert_int_equal(row.sums.count, json_value_of(wanted, "count"));
        assert_near((double)row.sums.total_ns, json_value_of(wanted, "total_ns"),
                    (double)row.sums.count);
        assert_near((double)op_row_value(&row, COLUMN_SELF), json_value_of(wanted, "self_ns"),
                    20.0 * (double)row.sums.count);
    }
    cJSON_Delete(averages);
    assert_true(run->on_epoch);
    assert_string_equal(warnings_of(run), "");
}

static const char GPU_TRACE[] =
    "[{'ph':'X','cat':'user_annotation','name':'ProfilerStep#3','pid':9,'tid':9,'ts':0,'dur':100},"
    "{'ph':'X','cat':'cpu_op','name':'aten::mm','pid':9,'tid':9,'ts':10,'dur':10},"
    "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':9,'ts':12,'dur':4,'"
    "args':{'correlation':1}},"
    "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':9,'tid':10,'ts':30,'dur':4,'"
    "args':{'correlation':2}},"
    "{'ph':'X','cat':'python_function','name':'train.py(1): f','pid':9,'tid':9,'ts':5,'dur':50},"
    "{'ph':'X','cat':'kernel','name':'gemm','pid':0,'tid':7,'ts':20,'dur':30,'args':{'correlation':"
    "1}},"
    "{'ph':'X','cat':'kernel','name':'ncclKernel_AllReduce','pid':0,'tid':8,'ts':40,'dur':20,'args'"
    ":{'correlation':2}},"
    "{'ph':'X','cat':'gpu_memcpy','name':'Memcpy HtoD','pid':0,'tid':7,'ts':70,'dur':5},"
    "{'ph':'X','cat':'gpu_user_annotation','name':'ProfilerStep#3','pid':0,'tid':7,'ts':20,'dur':"
    "70},"
    "{'ph':'X','cat':'Trace','name':'PyTorch Profiler "
    "(0)','pid':'Spans','tid':'x','ts':-50,'dur':500}]";

TEST(device_time_goes_to_the_op_and_step_that_launched_it)
{
    const struct run *run = load_json(GPU_TRACE);
    struct op_row step = host_row(run, "ProfilerStep*");
    assert_int_equal(host_row(run, "aten::mm").sums.device_ns, 30 * US);
    assert_int_equal(step.sums.device_ns, 50 * US);
    assert_int_equal(op_row_value(&step, COLUMN_SELF), 90 * US);
    assert_int_equal(row_in(run, run->extent, SIDE_DEVICE, "ProfilerStep#3").sums.count, 0);
    assert_int_equal(row_in(run, run->extent, SIDE_PYTHON, "train.py(1): f").sums.total_ns,
                     50 * US);
}

TEST(device_figures_are_unions_over_streams)
{
    const struct run *run = load_json(GPU_TRACE);
    struct device_use use =
        device_use_in(run, run->devices.items[0], (struct span){-50 * US, 72 * US});
    assert_string_equal(atom_text(run->devices.items[0].name), "GPU 0");
    assert_int_equal(use.recorded_ns, 72 * US);
    assert_int_equal(use.time.busy_ns, 42 * US);
    assert_int_equal(use.time.work_ns[WORK_COMMUNICATION], 20 * US);
    assert_int_equal(use.time.work_ns[WORK_COPY], 2 * US);
    assert_int_equal(use.time.overlap_ns, 10 * US);
}

static void write_capture(const char *path, int rank, int second)
{
    write_json_file(
        path, text_printf("{'distributedInfo':{'rank':%d,'world_size':2},'baseTimeNanoseconds':%"
                          "d000000000,'traceEvents':["
                          "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d','pid':9,'tid'"
                          ":9,'ts':0,'dur':100},"
                          "{'ph':'X','cat':'kernel','name':'k','pid':0,'tid':7,'ts':20,'dur':30}]}",
                          rank, 1700000000 + second, second));
}

TEST(ranks_and_captures_are_one_run_with_unknown_time_between)
{
    write_capture("run/a", 1, 0);
    write_capture("run/b", 0, 0);
    write_capture("run/c", 0, 60);
    write_capture("run/c.copy", 0, 60);
    const struct run *run = load("run");
    run_step_list steps = run_steps(run, NULL);
    assert_int_equal(steps.count, 2);
    vector_free(&steps);
    assert_int_equal(run->workers.count, 2);
    assert_int_equal(run->captures.count, 2);
    assert_int_equal(device_use_in(run, run->devices.items[0], run->extent).recorded_ns, 200 * US);
    assert_contains(atom_text(run->files.items[3].reason), "a copy of run/c");
}

TEST(rows_that_shorten_alike_get_distinct_labels)
{
    write_json_file("t",
                    "[{'ph':'X','cat':'kernel','name':'void a::k<4, float>(int)','ts':0,'dur':2},"
                    "{'ph':'X','cat':'kernel','name':'void a::k<4, half>(int)','ts':5,'dur':1}]");
    assert_contains(proftop("ops t").out, "k [float]");
    assert_contains(proftop("ops t").out, "k [half]");
}

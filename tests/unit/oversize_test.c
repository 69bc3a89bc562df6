#include "../support/driver.h"

static const struct loader_options SMALL = {.most_per_file = 64 << 10, .block_size = 4096};

/* 200 steps of 1 ms, each with a pair of edges and ten launches whose kernels run 300 us late. */
static void write_long_trace(void)
{
    struct buffer text = {0};
    buffer_add(&text, "[");
    for (int step = 0, id = 0; step < 200; step++) {
        int at = 5000 + step * 1000;
        buffer_printf(
            &text,
            "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#%d','ts':%d,'dur':990},"
            "{'ph':'B','name':'pair','tid':2,'ts':%d},{'ph':'E','tid':2,'ts':%d},"
            "{'ph':'C','name':'level','ts':%d,'args':{'value':%d}},",
            step, at, at, at + 500 + step, at, step);
        for (int end = id + 10; id < end; id++, at += 90)
            buffer_printf(
                &text,
                "{'ph':'X','cat':'kernel','name':'k','pid':1,'tid':7,'ts':%d,'dur':%d,"
                "'args':{'correlation':%d}},{'ph':'X','cat':'cuda_runtime','name':'launch',"
                "'ts':%d,'dur':9,'args':{'correlation':%d}},",
                at + 300, 1 + id % 80, id + 1, at, id + 1);
    }
    buffer_add(&text, "{'ph':'i','name':'end','ts':5000}]");
    write_json_file("t", text.data);
    buffer_free(&text);
}

static struct run *snapshot_when_idle(struct loader *loader)
{
    while (!loader_wait(loader, 1000))
        continue;
    return loader_snapshot(loader);
}

TEST(an_oversize_file_keeps_its_extent_and_steps_and_says_what_to_do)
{
    write_long_trace();
    const struct run *whole = load("t"), *survey = load_with("t", SMALL);
    assert_true(survey->files.items[0].is_oversize);
    assert_true(span_equals(survey->extent, whole->extent));
    assert_int_equal(survey->parts.items[0].segment->steps.count, 200);
    assert_contains(warnings_of(survey), "choose a window");
}

TEST(a_window_of_an_oversize_file_has_the_numbers_of_the_whole_file)
{
    static const struct {
        enum side side;
        const char *name;
    } rows[] = {{SIDE_HOST, "launch"}, {SIDE_HOST, "pair"}, {SIDE_DEVICE, "k"}};
    write_long_trace();
    const struct run *whole = load("t");
    struct loader_options options = SMALL;
    options.paths = (const char *[]){"t"};
    options.path_count = 1;
    struct loader *loader = loader_start(&options);
    struct run *run = snapshot_when_idle(loader);
    struct random random = {7, 0};
    for (int round = 0; round < 12; round++) {
        int64_t from = whole->extent.from + random_between(&random, 0, 195 * MS);
        struct span window = {from, from + random_between(&random, MS, 4 * MS)};
        loader_clip(loader, run, window);
        run_destroy(run);
        run = snapshot_when_idle(loader);
        assert_true(run->files.items[0].is_clipped);
        assert_int_equal(run->extent.from, whole->extent.from);
        assert_int_equal(run->extent.to, whole->extent.to);
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            struct op_row wanted = row_in(whole, window, rows[i].side, rows[i].name),
                          got = row_in(run, window, rows[i].side, rows[i].name);
            assert_true(wanted.sums.count > 0);
            assert_memory_equal(&got.sums, &wanted.sums, sizeof got.sums);
        }
    }
    assert_true(loader_clip(loader, run, whole->extent));
    run_destroy(run);
    run = snapshot_when_idle(loader);
    assert_contains(warnings_of(run), "choose a shorter one");
    run_destroy(run);
    loader_stop(loader);
}

TEST(the_viewer_loads_the_window_that_is_typed_for_an_oversize_file)
{
    write_long_trace();
    struct viewer *viewer =
        open_viewer_with("t", 120, 40, (struct viewer_options){.loading = SMALL});
    assert_contains(screen_of(viewer), "Too large for the memory limit");
    assert_lacks(screen_of(viewer), "stream 7");
    assert_lacks(screen_of(viewer), "host only");
    assert_lacks(screen_of(viewer), " 0 %");
    assert_lacks(screen_of(viewer), "op ran in this window");
    assert_lacks(press(viewer, "2"), "untraced");
    press(viewer, "1");
    press(viewer, ":");
    assert_contains(line_with(type_line(viewer, "step:120"), "203 us"), " k ");
}

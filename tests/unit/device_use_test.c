/* Busy time and gaps across captures and workers. */
#include "../support/collage.h"

#include <proftop/analysis/devices.h>

/* Worker 0 is recorded at 1000..1100 and 2000..2100, and worker 1 at 1000..1100. */
static struct run *two_captures(void)
{
    struct collage *collage = collage_new();
    struct op reduce = {atom_from("reduce"), .side = SIDE_DEVICE, .role = ROLE_COMMUNICATION};
    struct op copy = {atom_from("copy"), .side = SIDE_DEVICE, .role = ROLE_COPY};
    collage_kernel(collage, "gemm", 0, 40);
    collage_slice(collage, 8, reduce, 30, 60);
    collage_slice(collage, 8, copy, 90, 100);
    collage_tile(collage, 0, 1000);
    collage_kernel(collage, "gemm", 0, 1);
    collage_kernel(collage, "gemm", 99, 100);
    collage_tile(collage, 1, 1000);
    collage_kernel(collage, "gemm", 0, 10);
    collage_kernel(collage, "gemm", 60, 100);
    collage_tile(collage, 0, 2000);
    return &collage->run;
}

static struct device first_gpu(void)
{
    return (struct device){0, atom_from("gpu")};
}

TEST(time_between_captures_is_neither_busy_nor_recorded)
{
    struct device_use use = device_use_in(two_captures(), first_gpu(), (struct span){1020, 2070});
    struct busy_time wanted = {70, {40, 30, 10}, .overlap_ns = 10};
    assert_int_equal(use.recorded_ns, 150);
    assert_memory_equal(&use.time, &wanted, sizeof wanted);
    assert_true(is_complete(use.completeness));
}

TEST(an_empty_window_holds_no_device_use)
{
    struct device_use use = device_use_in(two_captures(), first_gpu(), (struct span){1020, 1020});
    assert_int_equal(use.recorded_ns, 0);
}

TEST(each_column_gets_its_own_device_use_and_the_lack_of_the_view)
{
    struct run *run = two_captures();
    run->files.items[2].segments.items[0].segment->is_stub = true;
    struct device_use columns[3] = {{.recorded_ns = 1, .completeness = {0, 2}}};
    device_use_by_column(run, first_gpu(), (struct span){50, 2050}, 2, columns);
    assert_int_equal(columns[0].recorded_ns, 51);
    assert_int_equal(columns[0].time.busy_ns, 50);
    assert_int_equal(columns[0].completeness.dropped_files, 1);
    assert_int_equal(columns[0].completeness.oversize_files, 2);
    assert_int_equal(columns[1].recorded_ns, 50);
    assert_int_equal(columns[1].time.busy_ns, 20);
    assert_int_equal(columns[1].completeness.dropped_files, 1);
    assert_true(is_complete(columns[2].completeness));

    columns[2] = (struct device_use){0};
    device_use_by_column(run, first_gpu(), (struct span){1000, 1020}, 2, columns);
    assert_int_equal(columns[2].recorded_ns, 0);
}

TEST(device_uses_add_up_field_by_field)
{
    struct device_use sum = {1, {2, {3, 4, 5, 6, 7}, 8}, {1, 0}};
    device_use_add(&sum, &(struct device_use){10, {20, {30, 40, 50, 60, 70}, 80}, {0, 2}});
    struct device_use wanted = {11, {22, {33, 44, 55, 66, 77}, 88}, {1, 2}};
    assert_memory_equal(&sum, &wanted, sizeof sum);
}

TEST(gaps_come_longest_first_across_captures)
{
    const struct run *run = two_captures();
    struct span gap = device_next_gap(run, first_gpu(), ALL_TIME, (struct span){0});
    assert_span_is(gap, 2010, 2060);
    gap = device_next_gap(run, first_gpu(), ALL_TIME, gap);
    assert_span_is(gap, 1060, 1090);
    assert_true(span_is_empty(device_next_gap(run, first_gpu(), ALL_TIME, gap)));
    gap = device_next_gap(run, first_gpu(), (struct span){1065, 2020}, (struct span){0});
    assert_span_is(gap, 1065, 1090);
}

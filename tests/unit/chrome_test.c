#include "../support/testing.h"

#include <proftop/analysis/slices.h>

#define A "{'ph':'X','name':'a','pid':1,'tid':1,'ts':10,'dur':5}"
#define B "{'ph':'X','name':'b','pid':1,'tid':1,'ts':20,'dur':7}"

TEST(harmless_spellings_give_the_same_run_and_no_warning)
{
    static const char *const spellings[] = {
        "[" A "," B "]",
        "[" A "," B,
        "[" A "," B ",",
        "[" A "," B ",]",
        A "\n" B "\n",
        "\xef\xbb\xbf[" A ",\r\n" B "]",
        "{'x':{'traceEvents':[]},'traceEvents':[" A "," B "],'y':NaN}",
        "[" A ",{},{'ph':'P','ts':1},{'args':{'v':Infinity},'dur':'7','ts':2e1,'tid':1,'pid':1,'"
        "name':'\\u0062','ph':'X'}]",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        const struct run *run = load_json(spellings[i]);
        assert_int_equal(run->slice_count, 2);
        assert_int_equal(host_row(run, "b").sums.total_ns, 7 * US);
        assert_string_equal(warnings_of(run), "");
    }
}

TEST(damage_costs_the_damaged_event_and_no_more)
{
    static const char *const damaged[] = {
        "{'ph':'X','name':'c','ts':",   "{'ph':'X','name':'c','ts':1,'dur':-1}",
        "{'ph':'X','name':'c','ts':1}", "{'ph':'X','name':'c','ts':1,'dur':1,'args':{'a':[1,}",
        "{'ph':'X','name':'c",          "{'ph':'X','name':'c','ts':1e40,'dur':1}",
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++) {
        const struct run *run = load_json(text_printf("[" A ",\n%s,\n" B "]", damaged[i]));
        assert_int_equal(host_row(run, "a").sums.count + host_row(run, "b").sums.count, 2);
        assert_int_equal(host_row(run, "c").sums.count, 0);
        assert_int_equal(run->warnings.count, 1);
        assert_int_equal(run->warnings.items[0].offset, strlen("[" A ",\n"));
        assert_int_equal(run->files.items[0].status, FILE_PARTIAL);
    }
}

TEST(times_at_the_epoch_are_exact)
{
    const struct run *run =
        load_json("{'traceEvents':[{'ph':'X','name':'a','ts':5505582.988,'dur':0.001}],"
                  "'baseTimeNanoseconds':1712195490000000001}");
    assert_true(run->on_epoch);
    assert_int_equal(run->extent.from, 1712195495505582989);
    assert_int_equal(span_length(run->extent), 1);
}

TEST(begin_and_end_events_nest_and_strays_are_counted)
{
    const struct run *run =
        load_json("[{'ph':'E','ts':0},{'ph':'B','name':'a','ts':1},{'ph':'B','name':'b','ts':2},"
                  "{'ph':'E','ts':5},{'ph':'E','ts':11},{'ph':'B','name':'open','ts':12}]");
    struct op_row a = host_row(run, "a");
    assert_int_equal(a.sums.total_ns, 10 * US);
    assert_int_equal(op_row_value(&a, COLUMN_SELF), 7 * US);
    assert_int_equal(run->warnings.count, 2);
}

TEST(partly_overlapping_slices_are_both_kept_and_neither_is_parent)
{
    const struct run *run =
        load_json("[{'ph':'X','name':'a','ts':0,'dur':10},{'ph':'X','name':'b','ts':5,'dur':10},"
                  "{'ph':'X','name':'outer','ts':0,'dur':20}]");
    struct op_row a = host_row(run, "a"), outer = host_row(run, "outer");
    assert_int_equal(op_row_value(&a, COLUMN_SELF), 10 * US);
    assert_int_equal(op_row_value(&outer, COLUMN_SELF), 5 * US);
    assert_int_equal(run->tiles.items[0].segment->tracks.items[0].lane_count, 3);
    assert_contains(warnings_of(run), "overlap");
}

TEST(instants_async_spans_and_counters_are_drawn_but_are_no_rows)
{
    const struct run *run = load_json(
        "[" A ",{'ph':'i','name':'i','ts':11},{'ph':'b','name':'job','id':1,'ts':1},"
        "{'ph':'e','name':'job','id':1,'ts':30},{'ph':'C','name':'q','ts':40,'args':{'depth':3}}]");
    assert_int_equal(host_row(run, "i").sums.count + host_row(run, "job").sums.count, 0);
    assert_int_equal(run->tiles.items[0].segment->tracks.count, 3);
    assert_string_equal(atom_text(run->tiles.items[0].segment->counters.items[0].name), "q.depth");
    assert_int_equal(run->extent.to, 40 * US + 1);
}

TEST(a_flow_links_the_slices_around_its_ends)
{
    const struct run *run =
        load_json("[" A "," B ",{'ph':'s','id':7,'name':'f','pid':1,'tid':1,'ts':11},"
                  "{'ph':'f','bp':'e','id':7,'name':'f','pid':1,'tid':1,'ts':21}]");
    struct slice_ref a = {run->tiles.items, 0}, b = ref_effect(a);
    assert_string_equal(atom_text(ref_op(b)->name), "b");
    assert_true(ref_equals(ref_cause(b), a));
}

TEST(bad_strings_are_repaired_with_a_warning)
{
    const struct run *run = load_json(
        "[{'ph':'X','name':'a\xff','ts':1,'dur':1},{'ph':'X','name':'C:\\dir','ts':3,'dur':1}]");
    assert_int_equal(host_row(run, "a\xef\xbf\xbd").sums.count, 1);
    assert_int_equal(host_row(run, "C:\\dir").sums.count, 1);
    assert_contains(warnings_of(run), "UTF-8");
    assert_contains(warnings_of(run), "backslash");
}

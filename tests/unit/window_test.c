#include "../support/testing.h"

#include <proftop/analysis/window.h>

/* 2026-03-01 23:59:00 UTC */
#define START (INT64_C(1772409540) * NS_PER_SECOND)

static const struct run *two_minutes(void)
{
    return load_json(
        "{'baseTimeNanoseconds':1772409540000000000,'traceEvents':["
        "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#5','ts':0,'dur':10e6},"
        "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#6','ts':10e6,'dur':20e6},"
        "{'ph':'X','cat':'user_annotation','name':'ProfilerStep#7','ts':30e6,'dur':90e6}]}");
}

TEST(every_spelling_of_a_window)
{
    static const struct {
        const char *text;
        int64_t from_ms, to_ms;
    } cases[] = {
        {"1.5s..2s", 1500, 2000},
        {"250ms..", 250, 120000},
        {"..1m", 0, 60000},
        {"..", 0, 120000},
        {"1000us..4000µs", 1, 4},
        {"-30s..", 90000, 120000},
        {"-30s..-10s", 90000, 110000},
        {" 2 S .. + 100 MS ", 2000, 2100},
        {"1m30s..2min", 90000, 120000},
        {"0.01h..+1s", 36000, 37000},
        {"1772409541000000000..1772409542000000000", 1000, 2000},
        {"23:59:10..00:00", 10000, 60000},
        {"00:00:30.25..", 90250, 120000},
        {"2026-03-01T23:59:10Z..", 10000, 120000},
        {"2026-03-02 01:00:10+01:00..+1s", 70000, 71000},
        {"step:6", 10000, 30000},
        {"STEP:5..6", 0, 30000},
        {"step:6..", 10000, 120000},
        {"step:5..step:5", 0, 10000},
    };
    const struct run *run = two_minutes();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct span window = {0};
        struct error error = {""};
        window_parse(run, NULL, cases[i].text, &window, &error);
        assert_string_equal(error.message, "");
        assert_int_equal(window.from, START + cases[i].from_ms * MS);
        assert_int_equal(window.to, START + cases[i].to_ms * MS);
    }
}

TEST(a_bad_window_says_what_is_wrong)
{
    static const char *const cases[][2] = {
        {"2s..1s", "reversed; the run is 0..120"},
        {"1s..1s", "empty"},
        {"5m..", "misses"},
        {"10..20", "add a unit"},
        {"10xs..", "cannot read"},
        {"5s", "cannot read"},
        {"1.5..2", "cannot read"},
        {"step:9", "from 5 to 7"},
        {"step:7..5", "reversed"},
        {"step:", "cannot read"},
        {"2026-02-30..", "cannot read"},
        {"9999999999999h..", "cannot read"},
        {"23:59:50..23:59:10", "reversed"},
    };
    const struct run *run = two_minutes();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct span window;
        struct error error;
        assert_false(window_parse(run, NULL, cases[i][0], &window, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

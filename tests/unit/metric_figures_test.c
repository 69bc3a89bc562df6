/* Means, peaks and quantiles of a metric, against a look at each nanosecond. */
#include "../support/collage.h"

#include <math.h>
#include <proftop/analysis/metrics.h>

enum { LENGTH = 400, PIECES = 4 };

struct painted {
    struct metric metric;
    struct counter counters[PIECES];
    double values[LENGTH]; /* NaN where unknown */
    bool was_read[LENGTH];
};

static void destroy_painted(void *memory)
{
    struct painted *painted = memory;
    for (int i = 0; i < PIECES; i++)
        counter_free(&painted->counters[i]);
    vector_free(&painted->metric.pieces);
    free(painted);
}

static void paint_piece(struct painted *painted, struct counter *counter, struct span valid,
                        struct random *random)
{
    int64_t offset = random_between(random, -50, 50), interval = painted->metric.interval_ns;
    for (int64_t time = valid.from - random_between(random, 0, 3), next; time < valid.to;
         time = next) {
        next = time + (random_chance(random, 4) ? random_between(random, 19, 22)
                                                : random_between(random, 1, 4));
        double value = random_chance(random, 8) ? NAN : (double)random_between(random, -5, 20);
        vector_push(&counter->readings, (struct reading){time - offset, value});
        int64_t end = MIN(next, valid.to);
        if (next >= valid.to)
            vector_push(&counter->readings, (struct reading){next - offset, 99});
        if (interval && next - time > 10 * interval)
            end = MIN(end, time + interval);
        for (int64_t at = MAX(time, valid.from); at < end; at++) {
            painted->values[at] = value;
            painted->was_read[at] = at == time;
        }
    }
    counter_seal(counter);
    vector_push(&painted->metric.pieces, (struct metric_piece){counter, offset, valid});
}

static const struct painted *paint(struct random *random, const char *unit, int64_t interval_ns)
{
    struct painted *painted = until_test_ends(allocate_zeroed(1, sizeof *painted), destroy_painted);
    painted->metric = (struct metric){.unit = atom_from(unit), .interval_ns = interval_ns};
    for (int at = 0; at < LENGTH; at++)
        painted->values[at] = NAN;
    static const struct span spans[PIECES] = {{10, 100}, {100, 170}, {200, 290}, {291, 380}};
    for (int i = 0; i < PIECES; i++)
        paint_piece(painted, &painted->counters[i], spans[i], random);
    return painted;
}

static struct metric_figures plain_figures(const struct painted *painted, struct span window)
{
    struct metric_figures figures = {.min = NAN, .max = NAN};
    double sum = 0, known = 0;
    for (int64_t at = window.from; at < window.to; at++) {
        if (isnan(painted->values[at]))
            continue;
        figures.samples += painted->was_read[at];
        figures.min = fmin(figures.min, painted->values[at]);
        figures.max = fmax(figures.max, painted->values[at]);
        sum += painted->values[at];
        known++;
    }
    figures.coverage = known / (double)span_length(window);
    figures.mean = known ? sum / known : NAN;
    figures.total = known ? sum / 1e9 : NAN;
    return figures;
}

static double plain_quantile(const struct painted *painted, struct span window, double share)
{
    for (int value = -5; value <= 20; value++) {
        int below = 0, known = 0;
        for (int64_t at = window.from; at < window.to; at++) {
            known += !isnan(painted->values[at]);
            below += painted->values[at] <= value;
        }
        if (below && below >= share * known)
            return value;
    }
    return NAN;
}

static void assert_same(double value, double wanted)
{
    assert_string_equal(text_printf("%.10g", value), text_printf("%.10g", wanted));
}

TEST(a_metrics_figures_equal_a_look_at_each_nanosecond)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        struct random random = {seed};
        int64_t interval_ns = seed % 3 ? 2 : 0;
        const struct painted *painted = paint(&random, seed % 2 ? "B/s" : "%", interval_ns);
        for (int64_t from = 0; from < LENGTH; from += 10) {
            int64_t length = random_between(&random, 1, from % 30 ? 150 : 3);
            struct span window = {from, MIN(from + length, LENGTH)};
            struct metric_figures figures = metric_figures_in(&painted->metric, window);
            struct metric_figures wanted = plain_figures(painted, window);
            assert_int_equal(figures.samples, wanted.samples);
            assert_int_equal(figures.is_estimate, length < interval_ns);
            assert_same(figures.coverage, wanted.coverage);
            assert_same(figures.mean, wanted.mean);
            assert_same(figures.min, wanted.min);
            assert_same(figures.max, wanted.max);
            assert_same(figures.total, seed % 2 ? wanted.total : NAN);
            double share = (double)random_between(&random, 0, 4) / 4;
            assert_same(metric_quantile(&painted->metric, window, share),
                        plain_quantile(painted, window, share));
        }
    }
}

TEST(columns_show_the_peaks_of_traces_and_of_memory_and_else_the_mean)
{
    static const struct {
        const char *unit;
        int64_t interval_ns;
        bool shows_peaks;
    } cases[] = {{"%", 0, true}, {"B", 2, true}, {"%", 2, false}};
    enum { WIDTH = 20, COLUMNS = 15 };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct painted *painted =
            paint(&(struct random){i}, cases[i].unit, cases[i].interval_ns);
        double columns[COLUMNS + 1] = {[COLUMNS] = 77};
        metric_by_column(&painted->metric, (struct span){10, 10 + WIDTH * COLUMNS}, COLUMNS,
                         columns);
        assert_int_equal(metric_shows_peaks(&painted->metric), cases[i].shows_peaks);
        for (int column = 0; column < COLUMNS; column++) {
            int from = 10 + WIDTH * column;
            struct metric_figures wanted =
                plain_figures(painted, (struct span){from, from + WIDTH});
            assert_same(columns[column], cases[i].shows_peaks ? wanted.max : wanted.mean);
        }
        assert_same(columns[COLUMNS], 77);
    }
}

TEST(a_reading_that_is_replaced_at_once_counts_for_the_peak_but_not_for_the_mean)
{
    struct reading readings[] = {{0, 50}, {0, 2}, {10, 9}, {10, NAN}};
    struct counter counter = {.readings = {readings, COUNT_OF(readings)}};
    struct metric metric = {.pieces = {&(struct metric_piece){&counter, 0, {0, 20}}, 1}};
    struct metric_figures figures = metric_figures_in(&metric, (struct span){0, 20});
    assert_int_equal(figures.samples, 3);
    assert_same(figures.max, 50);
    assert_same(figures.mean, 2);
    assert_same(metric_quantile(&metric, (struct span){10, 20}, 0.5), NAN);
}

TEST(a_value_is_written_to_suit_its_unit)
{
    static const struct {
        double value;
        const char *unit, *text;
    } cases[] = {
        {NAN, "B", "-"},           {12.6, "B", "13 B"},         {1018.6, "B", "0.99 KiB"},
        {1029.4, "B", "1.01 KiB"}, {2048, "B/s", "2.00 KiB/s"}, {0, "%", "0 %"},
        {0.49, "%", "<1 %"},       {0.5, "%", "<1 %"},          {0.6, "%", "1 %"},
        {42.4, "%", "42 %"},       {1500, "W", "1.50k W"},      {2.5, "", "2.50"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(format_in_unit(cases[i].value, atom_from(cases[i].unit)).text,
                            cases[i].text);
    assert_string_equal(format_total(2048, atom_from("B/s")).text, "2.00 KiB");
    assert_string_equal(format_total(2048, atom_from("/s")).text, "2.05k");
}

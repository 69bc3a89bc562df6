#include <proftop/model/counter.h>

#include <proftop/base/sort.h>

#include <math.h>

static bool read_before(const struct reading *a, const struct reading *b, const void *context)
{
    (void)context;
    return a->time < b->time;
}

DEFINE_SORT(sort_readings, struct reading, read_before)

/* An integer that orders as the value does, with unknown lowest. */
static int64_t reading_score(const void *readings, size_t index)
{
    double value = ((const struct reading *)readings)[index].value;
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? INT64_MIN : bits < 0 ? bits ^ INT64_MAX : bits;
}

void counter_seal(struct counter *counter)
{
    sort_readings(counter->readings.items, counter->readings.count, NULL);
    counter->lowest = counter->highest = NAN;
    double sum = 0;
    vector_each (reading, &counter->readings) {
        if (counter->accumulates)
            reading->value = sum += reading->value;
        if (!isfinite(reading->value))
            reading->value = NAN;
        counter->lowest = fmin(counter->lowest, reading->value);
        counter->highest = fmax(counter->highest, reading->value);
    }
    peak_index_build(&counter->peaks, reading_score, counter->readings.items,
                     counter->readings.count);
}

static size_t readings_before(const struct counter *counter, int64_t time)
{
    size_t low = 0, high = counter->readings.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (counter->readings.items[middle].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double counter_peak(const struct counter *counter, struct span window)
{
    const struct reading *readings = counter->readings.items;
    size_t first = readings_before(counter, window.from), end = readings_before(counter, window.to);
    if (span_is_empty(window) || end == 0)
        return NAN;
    if (first > 0 && (first == end || readings[first].time > window.from))
        first--;
    return readings[peak_index_find(&counter->peaks, readings, first, end)].value;
}

void counter_free(struct counter *counter)
{
    vector_free(&counter->readings);
    peak_index_free(&counter->peaks);
}

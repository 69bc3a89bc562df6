#include <proftop/analysis/metrics.h>

#include <proftop/base/sort.h>
#include <proftop/base/text.h>

#include <math.h>

/* Walks the known values of a window, with how long each holds inside it. */
struct holding {
    const struct metric *metric;
    struct span window;
    size_t piece, next;
    bool is_inside_piece;
    double value;
    int64_t length;
    bool was_read_inside;
};

static struct holding start_holding(const struct metric *metric, struct span window)
{
    size_t low = 0, high = metric->pieces.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (metric->pieces.items[middle].valid.to <= window.from)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct holding){metric, window, low};
}

static bool next_holding(struct holding *at)
{
    for (; at->piece < at->metric->pieces.count; at->piece++, at->is_inside_piece = false) {
        const struct metric_piece *piece = &at->metric->pieces.items[at->piece];
        const struct reading *readings = piece->counter->readings.items;
        struct span inside = span_shift(span_clip(at->window, piece->valid), -piece->offset);
        size_t count = piece->counter->readings.count;
        int64_t interval_ns = piece_interval(at->metric, piece);
        if (span_is_empty(inside))
            return false;
        if (!at->is_inside_piece) {
            at->next = counter_readings_before(piece->counter, inside.from);
            at->next -= at->next > 0;
            at->is_inside_piece = true;
        }
        while (at->next < count && readings[at->next].time < inside.to) {
            struct reading reading = readings[at->next++];
            struct span held = {reading.time,
                                at->next < count ? readings[at->next].time : inside.to};
            if (interval_ns && span_length(held) > INTERVALS_IN_A_HOLE * interval_ns)
                held.to = held.from + interval_ns;
            at->value = reading.value;
            at->length = span_length(span_clip(held, inside));
            at->was_read_inside = reading.time >= inside.from;
            if (!isnan(at->value) && (at->length || at->was_read_inside))
                return true;
        }
    }
    return false;
}

struct metric_figures metric_figures_in(const struct metric *metric, struct span window)
{
    struct metric_figures figures = {
        .min = NAN, .max = NAN, .is_estimate = span_length(window) < metric->interval_ns};
    double integral = 0;
    int64_t known_ns = 0;
    for (struct holding at = start_holding(metric, window); next_holding(&at);) {
        figures.samples += at.was_read_inside;
        figures.min = fmin(figures.min, at.value);
        figures.max = fmax(figures.max, at.value);
        integral += at.value * (double)at.length;
        known_ns += at.length;
    }
    figures.coverage = (double)known_ns / (double)MAX(span_length(window), 1);
    figures.mean = known_ns ? CLAMP(integral / (double)known_ns, figures.min, figures.max) : NAN;
    figures.total = known_ns && ends_with(atom_text(metric->unit), "/s") ? integral / 1e9 : NAN;
    return figures;
}

static bool is_lower(const struct reading *a, const struct reading *b, const void *context)
{
    (void)context;
    return a->value < b->value;
}

DEFINE_SORT(sort_by_value, struct reading, is_lower)

double metric_quantile(const struct metric *metric, struct span window, double share)
{
    VECTOR(struct reading) held = {0}; /* with lengths for times */
    int64_t known_ns = 0, below_ns = 0;
    for (struct holding at = start_holding(metric, window); next_holding(&at);
         known_ns += at.length)
        vector_push(&held, (struct reading){at.length, at.value});
    sort_by_value(held.items, held.count, NULL);
    double found = NAN;
    for (size_t i = 0;
         i < held.count && known_ns && (!below_ns || (double)below_ns < share * (double)known_ns);
         i++) {
        below_ns += held.items[i].time;
        found = held.items[i].value;
    }
    vector_free(&held);
    return found;
}

bool metric_shows_peaks(const struct metric *metric)
{
    return !metric->interval_ns || metric->unit == atom_from("B");
}

/* A trace can hold millions of readings, so those go by their index. */
static double peak_of_trace(const struct metric *metric, struct span window)
{
    double peak = NAN;
    for (size_t i = start_holding(metric, window).piece;
         i < metric->pieces.count && metric->pieces.items[i].valid.from < window.to; i++) {
        const struct metric_piece *piece = &metric->pieces.items[i];
        peak = fmax(peak, counter_peak(piece->counter, span_shift(span_clip(window, piece->valid),
                                                                  -piece->offset)));
    }
    return peak;
}

void metric_by_column(const struct metric *metric, struct span view, int count, double *columns)
{
    bool shows_peaks = metric_shows_peaks(metric);
    for (int column = 0; column < count; column++) {
        struct span window = span_column(view, column, count);
        if (!metric->interval_ns)
            columns[column] = peak_of_trace(metric, window);
        else if (shows_peaks)
            columns[column] = metric_figures_in(metric, window).max;
        else
            columns[column] = metric_figures_in(metric, window).mean;
    }
}

struct phrase format_in_unit(double value, atom unit)
{
    const char *name = atom_text(unit);
    if (isnan(value))
        return (struct phrase){"-"};
    if (strcmp(name, "B") == 0 || strcmp(name, "B/s") == 0)
        return phrase_printf("%s%s", format_bytes(fabs(value) < 1000 ? round(value) : value).text,
                             name + 1);
    if (strcmp(name, "%") == 0)
        return value > 0 && value <= 0.5 ? (struct phrase){"<1 %"}
                                         : phrase_printf("%.0f %%", value);
    return phrase_printf("%s%s%s", format_amount(value).text, *name ? " " : "", name);
}

struct phrase format_total(double total, atom unit)
{
    return format_in_unit(total, unit == atom_from("B/s") ? atom_from("B") : NO_ATOM);
}

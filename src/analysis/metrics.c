#include <proftop/analysis/metrics.h>

#include <proftop/base/sort.h>
#include <proftop/base/text.h>

#include <math.h>

static int usual_place(const struct metric *metric)
{
    static const char *const prefixes[] = {"cpu.util", "cpu.iowait", "job.cpu",   "mem.used",
                                           "mem.",     "job.rss",    "disk.read", "disk.write",
                                           "disk.",    "job.",       "gpu.",      "alloc.",
                                           "net.",     "nfs.",       "cgroup.",   "pressure."};
    if (is_core_metric(metric->name))
        return 1;
    size_t place = 0;
    while (place < COUNT_OF(prefixes) && !starts_with(atom_text(metric->name), prefixes[place]))
        place++;
    return 2 * (int)place;
}

static bool metric_before(const struct metric *a, const struct metric *b, const void *context)
{
    (void)context;
    int order = ORDER_OF(!a->host, !b->host);
    order = order ? order : atom_compare(a->host, b->host);
    order = order ? order : ORDER_OF(usual_place(a), usual_place(b));
    order = order ? order : atom_compare(a->name, b->name);
    order = order ? order : ORDER_OF(a->rank, b->rank);
    return order ? order < 0 : a->worker < b->worker;
}

static bool piece_before(const struct metric_piece *a, const struct metric_piece *b,
                         const void *context)
{
    (void)context;
    return a->valid.from < b->valid.from;
}

DEFINE_SORT(sort_metrics, struct metric, metric_before)
DEFINE_SORT(sort_pieces, struct metric_piece, piece_before)

struct map_key metric_key(const struct metric *metric)
{
    return (struct map_key){(uint64_t)metric->name << 32 | metric->host,
                            (uint64_t)metric->source << 32 | metric->worker,
                            (uint64_t)metric->process ^ (uint64_t)metric->rank << 40};
}

static struct metric metric_for(const struct run *run, const struct part *part,
                                const struct counter *counter)
{
    const struct file_facts *facts = &run->files.items[part->file].facts;
    return (struct metric){counter->name,
                           counter->unit,
                           facts->format,
                           counter->host ? counter->host : facts->host,
                           counter->host ? NO_RANK : facts->rank,
                           counter->periodic ? NO_INDEX : part->worker,
                           counter->process,
                           .lowest = NAN,
                           .highest = NAN};
}

static int64_t last_reading_time(const struct metric_piece *piece)
{
    return vector_last(&piece->counter->readings)->time + piece->offset;
}

/* Where two recorders sampled one host at once, the first counts for as long as it lasts. */
static void join_pieces(struct metric *metric)
{
    size_t kept = 0, most_readings = 0;
    sort_pieces(metric->pieces.items, metric->pieces.count, NULL);
    vector_each (piece, &metric->pieces) {
        if (piece->counter->periodic && piece->counter->readings.count > most_readings) {
            most_readings = piece->counter->readings.count;
            metric->interval_ns = MAX(piece->counter->interval_ns, 1);
        }
    }
    vector_each (piece, &metric->pieces) {
        struct metric_piece *previous = kept ? &metric->pieces.items[kept - 1] : NULL;
        if (previous && metric->interval_ns && piece->valid.from > last_reading_time(previous)) {
            bool is_hole = piece->valid.from - last_reading_time(previous) >
                           INTERVALS_IN_A_HOLE * metric->interval_ns;
            previous->valid.to =
                is_hole ? last_reading_time(previous) + metric->interval_ns : piece->valid.from;
        }
        piece->valid.from =
            previous ? MAX(piece->valid.from, previous->valid.to) : piece->valid.from;
        if (!span_is_empty(piece->valid))
            metric->pieces.items[kept++] = *piece;
    }
    metric->pieces.count = kept;
}

metric_list run_metrics(const struct run *run)
{
    metric_list metrics = {0};
    struct map known = {0};
    vector_each (part, &run->series) {
        vector_each (counter, &part->segment->counters) {
            if (isnan(counter->highest))
                continue;
            struct metric fresh = metric_for(run, part, counter);
            struct metric *metric = keyed_item(&metrics, &known, metric_key(&fresh), fresh);
            struct span valid = span_shift(counter_extent(counter), part->offset);
            valid.to = counter->periodic ? valid.to : part_recorded(part).to;
            vector_push(&metric->pieces, (struct metric_piece){counter, part->offset, valid});
            metric->lowest = fmin(metric->lowest, counter->lowest);
            metric->highest = fmax(metric->highest, counter->highest);
            metric->limit = fmax(metric->limit, counter->limit);
        }
    }
    map_free(&known);
    vector_each (metric, &metrics)
        join_pieces(metric);
    sort_metrics(metrics.items, metrics.count, NULL);
    return metrics;
}

void metrics_free(metric_list *metrics)
{
    vector_each (metric, metrics)
        vector_free(&metric->pieces);
    vector_free(metrics);
}

const struct metric *metric_named(const metric_list *metrics, const char *name, atom host)
{
    atom wanted = atom_from(name);
    vector_each (metric, metrics)
        if (metric->name == wanted && metric->interval_ns && (!host || metric->host == host))
            return metric;
    return NULL;
}

int metric_number(const struct metric *metric, const char *prefix, const char *suffix)
{
    const char *name = atom_text(metric->name),
               *digits = name + (starts_with(name, prefix) ? strlen(prefix) : 0);
    size_t count = strspn(digits, "0123456789");
    return digits > name && count && count < 6 && strcmp(digits + count, suffix) == 0 ? atoi(digits)
                                                                                      : -1;
}

#include "key_metrics.h"

#include "../viewer.h"

#include <proftop/base/text.h>

#include <math.h>
#include <string.h>

enum { LABEL_WIDTH = 11, VALUE_WIDTH = 10 };

static bool was_sampled_beside(const struct metric *metric, const struct file_facts *facts)
{
    if (facts->rank != NO_RANK && metric->rank != NO_RANK)
        return facts->rank == metric->rank;
    return same_host(facts->host, metric->host);
}

static atom host_in_view(const struct viewer *viewer)
{
    atom first = NO_ATOM;
    vector_each (metric, &viewer->metrics) {
        if (!metric->interval_ns)
            continue;
        first = first ? first : metric->host;
        vector_each (tile, &viewer->run->tiles) {
            const struct file_facts *facts = &viewer->run->files.items[tile->file].facts;
            if (viewer->shown[tile->worker] && was_sampled_beside(metric, facts))
                return metric->host;
        }
    }
    return first;
}

static void add_sampled_gpus(const struct viewer *viewer, atom host, key_metric_list *list)
{
    vector_each (metric, &viewer->metrics)
        if (metric_number(metric, "gpu.", ".util") >= 0 && metric->interval_ns &&
            (!metric->host || metric->host == host))
            vector_push(list, (struct key_metric){
                                  metric, atom_printf("GPU %d sampled",
                                                      metric_number(metric, "gpu.", ".util"))});
}

key_metric_list key_metrics(const struct viewer *viewer)
{
    /* Under a limit, the container's share says more than the host's. */
    static const char *const choices[][2] = {
        {"CPU of limit", "cgroup.cpu.util"},
        {"CPU", "cpu.util"},
        {"CPU of job", "job.cpu"},
        {"Memory", "cgroup.mem.used"},
        {"Memory", "mem.used"},
        {"Memory", "mem.util"},
        {"Memory", "job.rss"},
        {"Disk read", "disk.read"},
        {"Disk read", "job.read"},
        {"Disk write", "disk.write"},
        {"Disk write", "job.write"},
        {"NFS read", "nfs.read"},
    };
    key_metric_list list = {0};
    atom host = host_in_view(viewer);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const struct metric *metric = metric_named(&viewer->metrics, choices[i][1], host);
        const char *previous = list.count ? atom_text(vector_last(&list)->label) : "";
        if (metric && strcmp(previous, choices[i][0]) != 0 &&
            !(starts_with(previous, "CPU") && starts_with(choices[i][0], "CPU")))
            vector_push(&list, (struct key_metric){metric, atom_from(choices[i][0])});
    }
    add_sampled_gpus(viewer, host, &list);
    return list;
}

static void draw_key_figure(struct key_metric key, struct metric_figures figures, struct pen pen)
{
    atom unit = key.metric->unit;
    pen_write_left(&pen, PLAIN, atom_text(key.label), LABEL_WIDTH + 2);
    pen_write_right(&pen, BOLD, format_in_unit(figures.mean, unit).text, VALUE_WIDTH);
    if (!isnan(figures.total))
        pen_printf(&pen, PLAIN, "  %s in all", format_total(figures.total, unit).text);
    else if (!isnan(figures.max))
        pen_printf(&pen, PLAIN, "  peak %s", format_in_unit(figures.max, unit).text);
}

int draw_key_figures(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    key_metric_list list = key_metrics(viewer);
    struct span window = time_window(&viewer->time);
    const struct metric *named = NULL;
    int line = 0;
    vector_each (key, &list) {
        struct metric_figures figures = metric_figures_in(key->metric, window);
        if (!named || named->source != key->metric->source || named->host != key->metric->host) {
            struct pen pen = pen_at(canvas, area, line++);
            named = key->metric;
            pen_printf(&pen, BOLD, "%s", named->host ? atom_text(named->host) : "System");
            pen_printf(&pen, FAINT, "  from %s", atom_text(named->source));
            pen_write(&pen, WARNING, figures.is_estimate ? "  estimate" : "");
        }
        draw_key_figure(*key, figures, pen_at(canvas, area, line++));
    }
    vector_free(&list);
    return line;
}

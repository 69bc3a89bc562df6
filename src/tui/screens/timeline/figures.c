/* The timeline's words and numbers: what is under the cursor, and the window's device figures. */
#include "../../panes/key_metrics.h"
#include "timeline_state.h"

#include <proftop/analysis/advice.h>
#include <proftop/analysis/devices.h>
#include <proftop/base/text.h>

#include <inttypes.h>
#include <math.h>

enum { NAME_WIDTH = 15, FIGURE_WIDTH = 7 };

static void describe_use(const struct viewer *viewer, struct device device, struct pen *pen)
{
    struct device_use use = device_use_in(viewer->run, device, time_window(&viewer->time));
    const int64_t *work = use.time.work_ns;
    pen_write(pen, BOLD, device_label(viewer->run, device).text);
    if (!is_complete(use.completeness))
        pen_printf(pen, BAD, "  without %s", describe_lack(use.completeness).text);
    else if (!use.recorded_ns)
        pen_write(pen, FAINT, "  not recorded in this window");
    if (!use.recorded_ns)
        return;
    pen_printf(pen, PLAIN, "  busy %s · idle %s", format_duration(use.time.busy_ns).text,
               format_duration(use.recorded_ns - use.time.busy_ns).text);
    const char *const names[] = {device.name ? "compute" : "ops", "comm", "copy", "input"};
    for (int kind = 0; kind < WORK_OTHER; kind++)
        if (work[kind])
            pen_write_if_fits(
                pen, FAINT,
                phrase_printf(" · %s %s", names[kind], format_duration(work[kind]).text).text);
}

static void describe_slice(struct slice_ref slice, struct pen *pen)
{
    struct phrase length =
        phrase_printf("  %s", format_duration(span_length(ref_span(slice))).text);
    struct slice_ref launcher = launching_op(slice);
    int reserved = text_width(length.text) + (launcher.tile ? pen_room(pen) / 3 : 0);
    pen_write_fitted(pen, role_colour(ref_op(slice)->role) | BOLD, atom_text(ref_op(slice)->label),
                     pen_room(pen) - reserved);
    pen_write(pen, PLAIN, length.text);
    if (launcher.tile && pen_write_if_fits(pen, FAINT, "  from "))
        pen_write_fitted(pen, FAINT, atom_text(ref_op(launcher)->label), pen_room(pen));
}

static void describe_metric(const struct viewer *viewer, const struct metric *metric,
                            struct pen *pen)
{
    double value;
    metric_by_column(metric, (struct span){viewer->time.cursor, viewer->time.cursor + 1}, 1,
                     &value);
    pen_write(pen, BOLD, atom_text(metric->name));
    pen_printf(pen, PLAIN, "  %s",
               isnan(value) ? "unknown" : format_in_unit(value, metric->unit).text);
    pen_printf(pen, FAINT, "  %s%s%s", atom_text(metric->source), metric->host ? " on " : "",
               atom_text(metric->host));
    pen_write_if_fits(pen, FAINT,
                      metric_shows_peaks(metric) ? " · at right, the window's peak"
                                                 : " · at right, the window's mean");
}

static void describe_scalar(const struct viewer *viewer, const struct row *row, struct pen *pen)
{
    struct scalar_point point = scalar_at(row->scalar, viewer->time.cursor);
    pen_write(pen, BOLD, atom_text(row->label));
    pen_printf(pen, PLAIN, "  %s at step %" PRId64, format_scalar(point.value).text, point.step);
}

static void describe_lane(const struct viewer *viewer, const struct row *row, struct pen *pen)
{
    struct slice_ref slice = selected_slice(viewer);
    struct lane_cell cell;
    lane_by_column(viewer->run, &row->lane,
                   (struct span){viewer->time.cursor, viewer->time.cursor + 1}, 1, &cell);
    if (slice.tile)
        describe_slice(slice, pen);
    else if (cell.dropped)
        pen_write(pen, FAINT,
                  viewer->progress.busy ? "reading these slices again…"
                                        : "dropped to save memory; zoom in to read them again");
    else
        pen_printf(pen, FAINT, "nothing on %s here", atom_text(row->lane.track.track.name));
}

void draw_status(const struct viewer *viewer, struct pen pen)
{
    const struct time_view *time = &viewer->time;
    const struct row *row = selected_row(timeline_of(viewer));
    struct phrase cursor =
        time_text(viewer, time->cursor, span_length(time->view) / MAX(time->columns, 1));
    int label_width = strip_of(timeline_of(viewer)->layout.status, 0).label.width;
    pen_printf(&pen, ACCENT, " ▲ %-*s ", label_width - 4, cursor.text);
    pen.end--;
    if (time->marking == MARK_STARTED) {
        pen_write(&pen, ACCENT, "marking: move to the other end and press m");
    } else if (row->kind == ROW_LANE) {
        describe_lane(viewer, row, &pen);
    } else if (row->kind == ROW_METRIC) {
        describe_metric(viewer, row->metric, &pen);
    } else if (row->kind == ROW_SCALAR) {
        describe_scalar(viewer, row, &pen);
    } else if (row->kind == ROW_DEVICE) {
        describe_use(viewer, row->device, &pen);
    } else if (row->kind == ROW_OTHER_DEVICES) {
        pen_printf(&pen, PLAIN,
                   "mean of %zu; least busy: ", timeline_of(viewer)->other_devices.count);
        describe_use(viewer, least_busy_device(viewer), &pen);
    } else if (row->kind == ROW_HEADING) {
        pen_write_fitted(&pen, BOLD, atom_text(row->label), pen_room(&pen));
        pen_write_if_fits(&pen, FAINT, row->folded ? "  z unfolds" : "  z folds");
    }
}

static void draw_device_figures(const struct viewer *viewer, struct device device, struct pen pen)
{
    static const int colours[] = {COMPUTE, COMMUNICATION, COPY};
    struct device_use use = device_use_in(viewer->run, device, time_window(&viewer->time));
    pen_write_left(&pen, PLAIN, device_label(viewer->run, device).text, NAME_WIDTH);
    pen_write_right(&pen, BOLD, format_percent(use.time.busy_ns, use.recorded_ns).text,
                    FIGURE_WIDTH - 1);
    const enum work kinds[] = {WORK_COMPUTE, WORK_COMMUNICATION,
                               device.name ? WORK_COPY : WORK_INPUT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        int64_t ns = use.time.work_ns[kinds[i]];
        int style = device.name ? colours[i] : PLAIN;
        pen_write_right(&pen, ns ? style : FAINT, format_percent(ns, use.recorded_ns).text,
                        FIGURE_WIDTH + (kinds[i] == WORK_COMPUTE));
    }
}

static void draw_figure_titles(struct pen pen, const char *name, const char *work,
                               const char *transfer)
{
    pen_printf(&pen, BOLD, "%-*s%*s%*s%*s%*s", NAME_WIDTH, name, FIGURE_WIDTH - 1, "Busy",
               FIGURE_WIDTH + 1, work, FIGURE_WIDTH, "Comm", FIGURE_WIDTH, transfer);
}

static void draw_recording_advice(struct canvas *canvas, struct rect area)
{
    struct page page = {.width = area.width - 1};
    page_add_paragraph(&page, FAINT, HOW_TO_RECORD_METRICS);
    page_draw(&page, canvas, area, 0);
    page_free(&page);
}

/* Devices get at most half of the lines when there are samples to show. */
void draw_figures(const struct viewer *viewer, struct canvas *canvas, struct rect area)
{
    const struct run *run = viewer->run;
    int line = 0, device_lines = MAX(area.height / 2, area.height - 5);
    canvas_fill(canvas, take_left(&area, 1), U'│', FAINT);
    take_left(&area, 1);
    vector_each (device, &run->devices) {
        if (!viewer->shown[device->worker] || line >= MAX(device_lines, 2))
            continue;
        if (!line)
            draw_figure_titles(pen_at(canvas, area, line++), "Device", "Compute", "Copy");
        draw_device_figures(viewer, *device, pen_at(canvas, area, line++));
    }
    take_top(&area, line);
    bool has_samples = take_top(&area, draw_key_figures(viewer, canvas, area)).height > 0;
    line = 0;
    for (uint32_t worker = 0;
         worker < run->workers.count && MAX(line, 1) < area.height - (has_samples ? 0 : 3);
         worker++) {
        if (!viewer->shown[worker])
            continue;
        if (!line)
            draw_figure_titles(pen_at(canvas, area, line++), "From the trace", "Ops", "Input");
        draw_device_figures(viewer, (struct device){worker, NO_ATOM}, pen_at(canvas, area, line++));
    }
    take_top(&area, line);
    if (!has_samples)
        draw_recording_advice(canvas, area);
}

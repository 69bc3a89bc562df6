/* Rows that show a level: devices and counters. */
#include "parts.h"

#include <proftop/analysis/devices.h>

#include <math.h>

struct device least_busy_device(const struct viewer *viewer)
{
    struct device least = viewer->timeline.other_devices.items[0];
    double lowest = INFINITY;
    vector_each (device, &viewer->timeline.other_devices) {
        struct device_use use = device_use_in(viewer->run, *device, time_window(&viewer->time));
        if (use.recorded_ns && (double)use.time.busy_ns / (double)use.recorded_ns < lowest) {
            lowest = (double)use.time.busy_ns / (double)use.recorded_ns;
            least = *device;
        }
    }
    return least;
}

/* Waiting in a collective or for input often hides other work, so those win ties. */
static int colour_of_use(const struct device_use *use, bool is_host)
{
    const int64_t *work = use->time.work_ns;
    if (!use->time.busy_ns)
        return FAINT;
    if (2 * work[WORK_COPY] > use->time.busy_ns &&
        (is_host || work[WORK_COPY] > work[WORK_COMPUTE]))
        return is_host ? INPUT : COPY;
    if (work[WORK_COMMUNICATION] - use->time.overlap_ns > work[WORK_COMPUTE])
        return COMMUNICATION;
    return is_host ? OPERATOR : COMPUTE;
}

void draw_device_row(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                     struct strip strip)
{
    const struct device *devices =
        row->kind == ROW_DEVICE ? &row->device : viewer->timeline.other_devices.items;
    size_t count = row->kind == ROW_DEVICE ? 1 : viewer->timeline.other_devices.count;
    struct device_use *columns = allocate_zeroed((size_t)strip.plot.width, sizeof *columns),
                      whole = {0};
    for (size_t i = 0; i < count; i++) {
        device_use_by_column(viewer->run, devices[i], viewer->time.view, strip.plot.width, columns);
        device_use_by_column(viewer->run, devices[i], time_window(&viewer->time), 1, &whole);
    }
    for (int x = 0; x < strip.plot.width; x++)
        if (columns[x].recorded_ns)
            canvas_put(
                canvas, strip.plot.x + x, strip.plot.y,
                level_glyph((double)columns[x].time.busy_ns / (double)columns[x].recorded_ns),
                colour_of_use(&columns[x], !devices->name));
    free(columns);
    struct pen pen = pen_at(canvas, strip.figure, 0);
    pen_write_right(&pen, BOLD, format_percent(whole.time.busy_ns, whole.recorded_ns).text,
                    pen_room(&pen));
}

void draw_counter_row(const struct viewer *viewer, const struct row *row, struct canvas *canvas,
                      struct strip strip)
{
    const struct run_counter *counter = &row->counter;
    double *columns = allocate((size_t)strip.plot.width, sizeof *columns), peak;
    double floor = fmin(counter->lowest, 0), range = counter->highest - floor;
    counter_by_column(viewer->run, counter, viewer->time.view, strip.plot.width, columns);
    for (int x = 0; x < strip.plot.width; x++)
        if (!isnan(columns[x]))
            canvas_put(canvas, strip.plot.x + x, strip.plot.y,
                       level_glyph(range > 0 ? (columns[x] - floor) / range : 0), COUNTER);
    free(columns);
    counter_by_column(viewer->run, counter, time_window(&viewer->time), 1, &peak);
    struct pen pen = pen_at(canvas, strip.figure, 0);
    pen_write_right(&pen, PLAIN,
                    isnan(peak) ? "-"
                                : (counter->in_bytes ? format_bytes : format_amount)(peak).text,
                    pen_room(&pen));
}

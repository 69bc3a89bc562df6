/* Ops and tracks are declared in metadata events, which formats/exported.c reads back. */
#include <proftop/analysis/export.h>

#include <proftop/analysis/metrics.h>
#include <proftop/base/sort.h>
#include <proftop/io/output.h>
#include <proftop/model/lane.h>

#include <cJSON.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

struct exported {
    uint32_t slice, lane;
};

struct exporter {
    const struct run *run;
    struct output *output;
    struct buffer text;
    int64_t base_ns;
    struct map processes, threads, ops;
    uint64_t slice_count, flow_count, reading_count;

    const struct part *part;
    uint32_t layer; /* files of one worker that overlap in time do not nest into each other */
    VECTOR(struct exported) slices;
};

static bool comes_before(const struct exported *a, const struct exported *b, const void *context)
{
    const struct detail *detail = context;
    return (detail->where[a->slice] & WHERE_OFFSET) < (detail->where[b->slice] & WHERE_OFFSET);
}

DEFINE_SORT(sort_by_offset, struct exported, comes_before)

static void add_json(struct buffer *out, cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        out_of_memory();
    buffer_add(out, text);
    cJSON_free(text);
    cJSON_Delete(value);
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    add_json(out, cJSON_CreateString(text));
    buffer_add(out, ",");
}

static void add_microseconds(struct buffer *out, const char *key, int64_t ns)
{
    buffer_printf(out, "\"%s\":%s%" PRId64 ".%03d,", key, ns < 0 ? "-" : "",
                  (int64_t)llabs(ns / 1000), abs((int)(ns % 1000)));
}

static void declare_name(struct exporter *self, const char *what, uint32_t process, uint32_t thread,
                         const char *name)
{
    buffer_printf(&self->text,
                  ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{\"name\":",
                  what, process, thread);
    add_json(&self->text, cJSON_CreateString(name));
    buffer_add(&self->text, "}}");
}

static struct phrase place_of(struct exporter *self, uint32_t lane)
{
    const struct track *track = segment_track_of_lane(self->part->segment, lane);
    const char *worker = self->run->workers.count > 1
                             ? atom_text(self->run->workers.items[self->part->worker].name)
                             : "";
    size_t processes = self->processes.count, threads = self->threads.count;
    uint32_t process = map_get_or_put(
        &self->processes,
        (struct map_key){self->part->worker, (uint64_t)track->process, track->device},
        processes + 1);
    uint32_t thread = map_get_or_put(&self->threads,
                                     (struct map_key){process, (uint64_t)track->thread,
                                                      (uint64_t)self->layer << 8 | track->kind},
                                     threads + 1);
    if (process > processes) {
        const char *name =
            atom_text(atom_printf("%s%s%s", worker, *worker ? " " : "",
                                  atom_text(track->device ? track->device : track->process_name)));
        declare_name(self, "process_name", process, 0, name);
    }
    if (thread > threads)
        declare_name(self, "thread_name", process, thread, atom_text(track->name));
    return phrase_printf("\"pid\":%u,\"tid\":%u", process, thread);
}

static uint32_t number_of_op(struct exporter *self, struct exported exported)
{
    const struct detail *detail = self->part->detail;
    const struct op *op = &self->part->segment->ops.items[detail->op[exported.slice]];
    const struct track *track = segment_track_of_lane(self->part->segment, exported.lane);
    bool merges = detail->where[exported.slice] & WHERE_MERGED;
    size_t known = self->ops.count;
    uint32_t number = map_get_or_put(
        &self->ops,
        (struct map_key){(uintptr_t)op, track->kind, 2U * (track->device != NO_ATOM) + merges},
        known);
    if (number < known)
        return number;
    buffer_add(&self->text, ",\n{\"ph\":\"M\",\"name\":\"proftop_op\",\"pid\":0,\"args\":{");
    const atom texts[] = {op->row_name, op->label, op->row_label, op->category,
                          op->shape,    op->mode,  op->group};
    static const char *const keys[] = {"row_name", "label", "row_label", "category",
                                       "shape",    "mode",  "group"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        add_text(&self->text, keys[i], atom_text(texts[i]));
    buffer_printf(&self->text,
                  "\"side\":%d,\"role\":%d,\"track\":%d,\"on_device\":%d,\"merges\":%d,\"repeats\":"
                  "%d,\"any_thread\":%d,\"warm_up\":%d,\"phase\":%d,"
                  "\"number\":%" PRId64 ",\"flops\":%.9g,\"bytes_accessed\":%.9g}}",
                  op->side, op->role, track->kind, track->device != NO_ATOM, merges, op->repeats,
                  op->stalls_every_thread, op->is_warm_up, op->phase, op->number, (double)op->flops,
                  (double)op->bytes_accessed);
    return number;
}

/* cJSON also takes 01, 1. and raw control bytes, which other readers refuse. */
static bool is_strict_json(const char *text)
{
    cJSON *parsed = cJSON_ParseWithOpts(text, NULL, true);
    bool is_strict = parsed && (unsigned char)*text < 0x80, in_string = false;
    cJSON_Delete(parsed);
    for (const char *at = text; is_strict && *at; at++) {
        bool starts_number = at == text || strchr("[,: -", at[-1]);
        if (in_string && *at == '\\')
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if ((unsigned char)*at < ' ')
            is_strict = false;
        else if (!in_string && *at == '.')
            is_strict = !starts_number && isdigit((unsigned char)at[1]);
        else if (!in_string && *at == '0' && starts_number && isdigit((unsigned char)at[1]))
            is_strict = at - text >= 2 && tolower((unsigned char)at[-2]) == 'e' && at[-1] == '-';
    }
    return is_strict;
}

/* A value that reads as JSON goes in as it is, so that 64-bit numbers stay whole. */
static void add_arguments(struct buffer *out, const argument_list *arguments)
{
    vector_each (argument, arguments) {
        if (strcmp(argument->key, "proftop_amount") == 0)
            continue;
        add_json(out, cJSON_CreateString(argument->key));
        buffer_add(out, ":");
        add_json(out, is_strict_json(argument->value) ? cJSON_CreateRaw(argument->value)
                                                      : cJSON_CreateString(argument->value));
        buffer_add(out, ",");
    }
}

static void write_slice(void *context, size_t index, const argument_list *arguments)
{
    struct exporter *self = context;
    struct exported exported = self->slices.items[index];
    const struct detail *detail = self->part->detail;
    const struct op *op = &self->part->segment->ops.items[detail->op[exported.slice]];
    struct phrase place = place_of(self, exported.lane);
    uint32_t number = number_of_op(self, exported);
    buffer_printf(&self->text, ",\n{\"ph\":\"X\",%s,", place.text);
    add_text(&self->text, "name", atom_text(op->name));
    add_text(&self->text, "cat",
             phrase_printf("%.60s%sop%u", atom_text(op->category), op->category ? "," : "", number)
                 .text);
    add_microseconds(&self->text, "ts",
                     detail->start[exported.slice] + self->part->offset - self->base_ns);
    add_microseconds(&self->text, "dur", span_length(slice_span(detail, exported.slice)));
    buffer_add(&self->text, "\"args\":{");
    add_arguments(&self->text, arguments);
    /* The work that it launched may lie outside the window. */
    buffer_printf(&self->text, "\"proftop_amount\":%" PRId64 "}}", detail->amount[exported.slice]);
    self->slice_count++;
    output_write(self->output, &self->text);
}

static bool is_inside(const struct detail *detail, uint32_t slice, struct span window)
{
    return span_overlaps(slice_span(detail, slice), window) ||
           span_holds(window, detail->start[slice]);
}

static void write_flows(struct exporter *self, struct span window)
{
    const struct detail *detail = self->part->detail;
    vector_each (link, &detail->links_by_source) {
        if (!is_inside(detail, link->from, window) || !is_inside(detail, link->to, window))
            continue;
        self->flow_count++;
        for (int end = 0; end < 2; end++) {
            uint32_t slice = end ? link->to : link->from;
            struct phrase place = place_of(self, lane_of_slice(detail, slice));
            buffer_printf(&self->text, ",\n{\"ph\":\"%s\",%s,", end ? "f\",\"bp\":\"e" : "s",
                          place.text);
            add_microseconds(&self->text, "ts",
                             detail->start[slice] + self->part->offset - self->base_ns);
            buffer_printf(&self->text, "\"cat\":\"link\",\"name\":\"link\",\"id\":%" PRIu64 "}",
                          self->flow_count);
        }
        output_write(self->output, &self->text);
    }
}

static uint32_t layer_of(const struct run *run, const struct part *part)
{
    for (const struct part *other = run->parts.items; other < part; other++)
        if (other->worker == part->worker && other->file != part->file &&
            span_overlaps(part_extent(other), part_extent(part)))
            return part->file + 1;
    return 0;
}

static bool write_part(struct exporter *self, struct loader *loader, struct span window,
                       struct error *error)
{
    const struct detail *detail = self->part->detail;
    if (!detail)
        return fail(error, "the window's slices do not fit in memory; choose a shorter window");
    self->layer = layer_of(self->run, self->part);
    self->slices.count = 0;
    for (uint32_t lane = 0; lane < detail_lane_count(detail); lane++) {
        struct slice_range range = lane_overlapping(detail, lane, window);
        for (uint32_t slice = range.first; slice < range.end; slice++)
            vector_push(&self->slices, (struct exported){slice, lane});
    }
    sort_by_offset(self->slices.items, self->slices.count, detail);
    uint32_t *order = allocate(self->slices.count, sizeof *order);
    for (size_t i = 0; i < self->slices.count; i++)
        order[i] = self->slices.items[i].slice;
    bool done = loader_each_arguments(loader, self->run, self->part, order, self->slices.count,
                                      write_slice, self, error);
    free(order);
    write_flows(self, window);
    return done;
}

/* Its readings follow at once. Returns their process, which is the metric's host. */
static uint32_t declare_metric(struct exporter *self, const struct metric *metric)
{
    size_t known = self->processes.count;
    uint32_t process =
        map_get_or_put(&self->processes, (struct map_key){NO_INDEX, metric->host, 0}, known + 1);
    if (process > known)
        declare_name(self, "process_name", process, 0,
                     metric->host ? atom_text(metric->host) : "counters");
    buffer_add(&self->text, ",\n{\"ph\":\"M\",\"name\":\"proftop_metric\",\"pid\":0,\"args\":{");
    add_text(&self->text, "unit", atom_text(metric->unit));
    add_text(&self->text, "host", atom_text(metric->host));
    buffer_printf(&self->text, "\"interval_ns\":%" PRId64 ",\"limit\":%.15g}}", metric->interval_ns,
                  isfinite(metric->limit) ? metric->limit : 0);
    return process;
}

static void write_metric(struct exporter *self, const struct metric *metric, struct span window)
{
    bool has_rank = metric->rank != NO_RANK && self->run->workers.count > 1;
    struct phrase name =
        phrase_printf("%s%s%s", atom_text(metric->name), metric_job_suffix(metric).text,
                      has_rank ? phrase_printf(" r%" PRId64, metric->rank).text : "");
    uint32_t process = declare_metric(self, metric);
    vector_each (piece, &metric->pieces) {
        struct span inside = span_shift(span_clip(window, piece->valid), -piece->offset);
        size_t at = counter_readings_before(piece->counter, inside.from + 1),
               end = counter_readings_before(piece->counter, inside.to);
        for (at -= at > 0; !span_is_empty(inside) && at < end; at++) {
            struct reading reading = piece->counter->readings.items[at];
            if (!isfinite(reading.value))
                continue;
            buffer_printf(&self->text, ",\n{\"ph\":\"C\",\"pid\":%u,", process);
            add_text(&self->text, "name", name.text);
            add_microseconds(&self->text, "ts",
                             MAX(reading.time, inside.from) + piece->offset - self->base_ns);
            buffer_printf(&self->text, "\"args\":{\"value\":%.15g}}", reading.value);
            self->reading_count++;
            output_write(self->output, &self->text);
        }
    }
}

static size_t count_workers(const struct run *run, struct scope scope)
{
    struct map seen = {0};
    vector_each (part, &run->parts)
        if (scope_has_part(scope, part))
            map_put(&seen, (struct map_key){.a = part->worker}, 0);
    size_t count = seen.count;
    map_free(&seen);
    return count;
}

bool export_window(struct loader *loader, const struct run *run,
                   const struct export_request *request, uint64_t *slice_count, struct error *error)
{
    struct scope scope = request->scope;
    struct exporter self = {run, output_open(request->path, request->may_overwrite, error),
                            .base_ns = run->on_epoch ? run->extent.from : 0};
    if (!self.output)
        return false;
    buffer_printf(&self.text,
                  "{\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":%" PRId64
                  ",\"traceEvents\":[\n"
                  "{\"ph\":\"M\",\"name\":\"proftop_export\",\"pid\":0,\"args\":{\"version\":1,"
                  "\"workers\":%zu}}",
                  self.base_ns, count_workers(run, scope));
    bool done = true;
    vector_each (part, &run->parts) {
        self.part = part;
        if (done && scope_has_part(scope, part))
            done = write_part(&self, loader,
                              part_local(part, span_clip(scope.window, part_extent(part))), error);
    }
    metric_list metrics = run_metrics(run);
    vector_each (metric, &metrics)
        if (metric->worker == NO_INDEX || scope_has_worker(scope, metric->worker))
            write_metric(&self, metric, scope.window);
    metrics_free(&metrics);
    if (done && !self.slice_count && !self.reading_count)
        done = fail(error, "the window holds no slice and no sample to export");
    buffer_add(&self.text, "\n]}\n");
    output_write(self.output, &self.text);
    *slice_count = self.slice_count;
    buffer_free(&self.text);
    map_free(&self.processes);
    map_free(&self.threads);
    map_free(&self.ops);
    vector_free(&self.slices);
    return output_close(self.output, done, error) && done;
}

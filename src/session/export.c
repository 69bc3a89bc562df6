/* Ops and tracks are declared in metadata events, which formats/dialects/exported.c reads back. */
#include <proftop/session/export.h>

#include "excerpt.h"

#include <proftop/analysis/completeness.h>
#include <proftop/analysis/metrics.h>
#include <proftop/base/hash.h>
#include <proftop/base/sort.h>
#include <proftop/base/text.h>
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
    metric_list metrics;
    struct map processes, threads, tracks, ops, declarations;
    uint64_t slice_count, flow_count, reading_count;

    const struct tile *tile;
    struct excerpt excerpt; /* of that tile */
    uint32_t take;          /* counts them: one for each file of each worker */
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

/* Leaves its args open. */
static void begin_metadata(struct buffer *out, const char *name, uint32_t process, uint32_t thread)
{
    buffer_printf(out, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{", name,
                  process, thread);
}

/* Closes an event's args, and the event. */
static void end_event(struct buffer *out)
{
    if (out->data[out->length - 1] == ',')
        buffer_resize(out, out->length - 1);
    buffer_add(out, "}}");
}

static void add_known_text(struct buffer *out, const char *key, const char *text)
{
    if (*text)
        add_text(out, key, text);
}

static void add_known_integer(struct buffer *out, const char *key, int64_t value)
{
    if (value)
        buffer_printf(out, "\"%s\":%" PRId64 ",", key, value);
}

static void add_rank(struct buffer *out, int64_t rank)
{
    if (rank != NO_RANK)
        buffer_printf(out, "\"rank\":%" PRId64 ",", rank);
}

static void add_known_number(struct buffer *out, const char *key, double value)
{
    if (value > 0 && isfinite(value))
        buffer_printf(out, "\"%s\":%.15g,", key, value);
}

static void declare_process(struct exporter *self, uint32_t process, atom name, atom device)
{
    const char *worker = "";
    if (self->tile && self->run->workers.count > 1)
        worker = atom_text(self->run->workers.items[self->tile->worker].name);
    begin_metadata(&self->text, "process_name", process, 0);
    add_text(&self->text, "name",
             atom_text(atom_printf("%s%s%s", worker, *worker ? " " : "", atom_text(name))));
    add_known_text(&self->text, "device", atom_text(device));
    end_event(&self->text);
}

static struct phrase place_of(struct exporter *self, uint32_t lane)
{
    const struct track *track = segment_track_of_lane(self->tile->segment, lane);
    size_t processes = self->processes.count, tracks = self->tracks.count;
    uint32_t process = map_get_or_put(
        &self->processes, (struct map_key){self->take, (uint64_t)track->process, track->device},
        processes + 1);
    uint32_t thread =
        map_get_or_put(&self->threads, (struct map_key){process, (uint64_t)track->thread, 0},
                       self->threads.count + 1);
    thread = thread * EXPORT_IDS_PER_THREAD + track->kind;
    map_put(&self->tracks, (struct map_key){.a = thread}, 0);
    if (process > processes)
        declare_process(self, process, track->device ? track->device : track->process_name,
                        track->device);
    if (self->tracks.count > tracks) {
        begin_metadata(&self->text, "thread_name", process, thread);
        add_text(&self->text, "name", atom_text(track->name));
        end_event(&self->text);
        begin_metadata(&self->text, "thread_sort_index", process, thread);
        buffer_printf(&self->text, "\"sort_index\":%" PRId64,
                      CLAMP(track->thread_order, INT32_MIN, INT32_MAX));
        end_event(&self->text);
    }
    return phrase_printf("\"pid\":%u,\"tid\":%u", process, thread);
}

static void add_traits(struct buffer *out, trait_set traits)
{
    struct buffer names = {0};
    for (enum trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (traits & TRAIT(trait))
            buffer_printf(&names, "%s%s", names.length ? " " : "", trait_names[trait]);
    add_known_text(out, "traits", buffer_text(&names));
    buffer_free(&names);
}

static void add_collective(struct buffer *out, const struct collective_facts *facts)
{
    add_known_text(out, "collective", facts->kind ? collective_kind_names[facts->kind] : "");
    add_known_text(out, "group", atom_text(facts->group));
    add_known_integer(out, "group_size", facts->group_size);
    add_known_integer(out, "bytes", facts->bytes);
    if (facts->has_peer)
        buffer_printf(out, "\"peer\":%" PRId32 ",", facts->peer);
}

static void declare_op(struct buffer *out, const struct op *op, const struct track *track,
                       bool merges)
{
    begin_metadata(out, "proftop_op", 0, 0);
    add_text(out, "row_name", atom_text(op->row_name));
    add_text(out, "label", atom_text(op->label));
    add_text(out, "row_label", atom_text(op->row_label));
    add_text(out, "side", side_names[op->side]);
    add_text(out, "role", role_names[op->role]);
    add_text(out, "track", track_kind_names[track->kind]);
    add_known_integer(out, "on_device", track->device != NO_ATOM);
    add_known_text(out, "category", atom_text(op->category));
    add_known_text(out, "shape", atom_text(op->inputs.shapes));
    add_known_text(out, "types", atom_text(op->inputs.types));
    add_known_text(out, "data_type", op->data_type ? data_type_names[op->data_type] : "");
    add_known_text(out, "kernel_kind", op->kernel_kind ? kernel_kind_names[op->kernel_kind] : "");
    add_known_text(out, "phase", phase_names[op->phase]);
    add_known_text(out, "mode", atom_text(op->mode));
    /* Its siblings may lie outside the window, so whether it merges is settled here. */
    add_traits(out, merges ? op->traits : op->traits & ~TRAIT(MERGES_WITH_PARENT));
    add_known_integer(out, "step", op->step_number);
    add_known_integer(out, "arriving_rank", op->arriving_rank);
    add_collective(out, &op->collective);
    add_known_number(out, "flops", op->flops);
    add_known_number(out, "bytes_accessed", op->bytes_accessed);
    end_event(out);
}

/* Workers share the declarations that read the same. */
static uint32_t number_of_op(struct exporter *self, struct exported exported)
{
    const struct detail *detail = self->tile->detail;
    const struct op *op = &self->tile->segment->ops.items[detail->op[exported.slice]];
    const struct track *track = segment_track_of_lane(self->tile->segment, exported.lane);
    bool merges = detail->where[exported.slice] & WHERE_MERGED;
    struct map_key key = {(uintptr_t)op, track->kind, 2U * (track->device != NO_ATOM) + merges};
    uint32_t number = map_get(&self->ops, key);
    if (number != NO_INDEX)
        return number;
    size_t start = self->text.length, known = self->declarations.count;
    declare_op(&self->text, op, track, merges);
    size_t length = self->text.length - start;
    struct map_key text = {hash_bytes(self->text.data + start, length), length, op->row_name};
    number = map_get_or_put(&self->declarations, text, known);
    if (number < known)
        buffer_resize(&self->text, start);
    map_put(&self->ops, key, number);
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
        if (starts_with(argument->key, "proftop_"))
            continue;
        add_json(out, cJSON_CreateString(argument->key));
        buffer_add(out, ":");
        add_json(out, is_strict_json(argument->value) ? cJSON_CreateRaw(argument->value)
                                                      : cJSON_CreateString(argument->value));
        buffer_add(out, ",");
    }
}

/* The other end of a launch may lie outside the window. */
static void add_own_arguments(struct exporter *self, uint32_t slice)
{
    const struct detail *detail = self->tile->detail;
    uint32_t launch = launch_of(detail, slice);
    add_known_integer(
        &self->text, "proftop_device_ns",
        slice_device_time_in(self->tile->segment, detail, slice, self->excerpt.window));
    add_known_integer(&self->text, "proftop_bytes", slice_bytes(detail, slice));
    add_known_integer(
        &self->text, "proftop_early",
        detail->where[slice] & WHERE_EARLY ||
            (launch != NO_INDEX && !slice_is_in(detail, launch, self->excerpt.window)));
}

static void write_slice(void *context, size_t index, const argument_list *arguments)
{
    struct exporter *self = context;
    struct exported exported = self->slices.items[index];
    const struct detail *detail = self->tile->detail;
    const struct op *op = &self->tile->segment->ops.items[detail->op[exported.slice]];
    struct phrase place = place_of(self, exported.lane);
    uint32_t number = number_of_op(self, exported);
    buffer_printf(&self->text, ",\n{\"ph\":\"X\",%s,", place.text);
    add_text(&self->text, "name", atom_text(op->name));
    add_text(&self->text, "cat",
             phrase_printf("%.60s%sop%u", atom_text(op->category), op->category ? "," : "", number)
                 .text);
    add_microseconds(&self->text, "ts",
                     detail->start[exported.slice] + self->tile->offset - self->base_ns);
    add_microseconds(&self->text, "dur", span_length(slice_span(detail, exported.slice)));
    buffer_add(&self->text, "\"args\":{");
    add_arguments(&self->text, arguments);
    add_own_arguments(self, exported.slice);
    end_event(&self->text);
    self->slice_count++;
    output_write(self->output, &self->text);
}

static void write_flows(struct exporter *self)
{
    const struct detail *detail = self->tile->detail;
    vector_each (link, &detail->links) {
        if (!excerpt_has(&self->excerpt, link->from) || !excerpt_has(&self->excerpt, link->to))
            continue;
        self->flow_count++;
        for (int end = 0; end < 2; end++) {
            uint32_t slice = end ? link->to : link->from;
            struct phrase place = place_of(self, lane_of_slice(detail, slice));
            buffer_printf(&self->text, ",\n{\"ph\":\"%s\",%s,", end ? "f\",\"bp\":\"e" : "s",
                          place.text);
            add_microseconds(&self->text, "ts",
                             detail->start[slice] + self->tile->offset - self->base_ns);
            buffer_printf(&self->text, "\"cat\":\"link\",\"name\":\"%s\",\"id\":%" PRIu64 "}",
                          link_kind_names[link->kind], self->flow_count);
        }
        output_write(self->output, &self->text);
    }
}

static struct excerpt excerpt_in(const struct tile *tile, struct span window)
{
    return excerpt_of(tile, tile_local(tile, span_clip(window, tile_extent(tile))));
}

/* Without this, a device that does nothing in the window would read back as absent. */
static void declare_idle_devices(struct exporter *self)
{
    vector_each (device, &self->tile->segment->devices) {
        if (activity_busy_in(device, self->excerpt.window))
            continue;
        begin_metadata(&self->text, "proftop_idle_device", 0, 0);
        add_text(&self->text, "name", atom_text(device->name));
        end_event(&self->text);
    }
}

static bool write_tile(struct exporter *self, struct loader *loader, struct error *error)
{
    const struct detail *detail = self->tile->detail;
    declare_idle_devices(self);
    self->slices.count = 0;
    struct span reach = {self->excerpt.window.from, self->excerpt.work_end};
    for (uint32_t lane = 0; lane < detail_lane_count(detail); lane++) {
        struct slice_range range = lane_overlapping(detail, lane, reach);
        for (uint32_t slice = range.first; slice < range.end; slice++)
            if (excerpt_has(&self->excerpt, slice))
                vector_push(&self->slices, (struct exported){slice, lane});
    }
    sort_by_offset(self->slices.items, self->slices.count, detail);
    uint32_t *order = allocate(self->slices.count, sizeof *order);
    for (size_t i = 0; i < self->slices.count; i++)
        order[i] = self->slices.items[i].slice;
    bool done = loader_each_arguments(loader, self->run, self->tile, order, self->slices.count,
                                      write_slice, self, error);
    free(order);
    write_flows(self);
    return done;
}

/* As other viewers show it. */
static atom owner_of(const struct metric *metric)
{
    atom host = metric->host ? metric->host : atom_from("counters");
    if (metric->rank == NO_RANK || metric->worker != NO_INDEX)
        return atom_printf("%s%s", atom_text(host), metric_job_suffix(metric).text);
    return atom_printf("%s rank %" PRId64, atom_text(host), metric->rank);
}

/* Its readings follow at once. Returns their process, which no metric of the same name shares. */
static uint32_t declare_metric(struct exporter *self, const struct metric *metric)
{
    size_t known = self->processes.count;
    struct map_key key = {(uint64_t)self->take << 32 | NO_INDEX,
                          (uint64_t)metric->source << 32 | metric->host,
                          hash_pair((uint64_t)metric->process, (uint64_t)metric->rank)};
    uint32_t process = map_get_or_put(&self->processes, key, known + 1);
    if (process > known)
        declare_process(self, process, owner_of(metric), NO_ATOM);
    begin_metadata(&self->text, "proftop_metric", 0, 0);
    add_known_text(&self->text, "unit", atom_text(metric->unit));
    add_known_text(&self->text, "source", atom_text(metric->source));
    add_known_text(&self->text, "host", atom_text(metric->host));
    add_rank(&self->text, metric->rank);
    add_known_integer(&self->text, "process", metric->process);
    add_known_integer(&self->text, "interval_ns", metric->interval_ns);
    add_known_number(&self->text, "limit", metric->limit);
    end_event(&self->text);
    return process;
}

/* Those before `time`, and those at it if an unknown one ends the series there. */
static size_t readings_until(const struct counter *counter, int64_t time)
{
    size_t before = counter_readings_before(counter, time);
    size_t through = counter_readings_before(counter, time + 1);
    return through > before && isnan(counter->readings.items[through - 1].value) ? through : before;
}

static void write_metric(struct exporter *self, const struct metric *metric, struct span window)
{
    uint32_t process = declare_metric(self, metric);
    vector_each (piece, &metric->pieces) {
        struct span inside = span_shift(span_clip(window, piece->valid), -piece->offset);
        size_t at = counter_readings_before(piece->counter, inside.from + 1),
               end = readings_until(piece->counter, inside.to);
        for (at -= at > 0; !span_is_empty(inside) && at < end; at++) {
            struct reading reading = piece->counter->readings.items[at];
            buffer_printf(&self->text, ",\n{\"ph\":\"C\",\"pid\":%u,", process);
            add_text(&self->text, "name", atom_text(metric->name));
            add_microseconds(&self->text, "ts",
                             MAX(reading.time, inside.from) + piece->offset - self->base_ns);
            if (isfinite(reading.value))
                buffer_printf(&self->text, "\"args\":{\"value\":%.15g}}", reading.value);
            else
                buffer_add(&self->text, "\"args\":{\"value\":null}}");
            self->reading_count += isfinite(reading.value) != 0;
            output_write(self->output, &self->text);
        }
    }
}

/* On the run clock. */
struct take_times {
    struct span recorded;
    int64_t work_end, lag_ns;
    bool is_cut; /* by the window */
};

static void begin_take(struct exporter *self, struct take_times times)
{
    const struct file_facts *facts = &self->run->files.items[self->tile->file].facts;
    const struct worker *worker = &self->run->workers.items[self->tile->worker];
    struct buffer *out = &self->text;
    self->take++;
    begin_metadata(out, "proftop_take", 0, 0);
    add_text(out, "worker", atom_text(worker->name));
    add_rank(out, worker->rank);
    add_known_integer(out, "from_ns", times.recorded.from - self->base_ns);
    add_known_integer(out, "to_ns", times.recorded.to - self->base_ns);
    if (times.work_end > times.recorded.to)
        add_known_integer(out, "work_to_ns", times.work_end - self->base_ns);
    add_known_integer(out, "lag_ns", times.lag_ns);
    add_known_integer(out, "excerpt", times.is_cut || facts->is_excerpt);
    add_known_integer(out, "world_size", facts->world_size);
    add_known_integer(out, "shares_worker", facts->shares_worker);
    add_known_text(out, "device_model", atom_text(facts->device_model));
    add_known_number(out, "device_memory", facts->device_memory);
    add_known_number(out, "peak_flops", facts->peak_flops);
    add_known_number(out, "peak_bandwidth", facts->peak_bandwidth);
    end_event(out);
}

/* The tiles of one file and worker follow each other, and are joined where they meet. */
static bool continues_take(const struct tile *tile, const struct tile *next)
{
    return next->file == tile->file && next->worker == tile->worker &&
           tile_recorded(next).from == tile_recorded(tile).to;
}

static struct take_times times_of_take(const struct exporter *self, struct scope scope,
                                       const struct tile *first, const struct tile *end)
{
    struct span whole = span_hull(tile_recorded(first), tile_recorded(end - 1));
    struct take_times times = {span_clip(whole, scope.window), -TIME_LIMIT,
                               .is_cut = !span_covers(scope.window, whole)};
    if (span_is_empty(times.recorded))
        return (struct take_times){{self->base_ns, self->base_ns}, -TIME_LIMIT};
    for (const struct tile *tile = first; tile < end; tile++) {
        if (!scope_has_tile(scope, tile))
            continue;
        struct excerpt excerpt = excerpt_in(tile, scope.window);
        times.work_end = MIN(excerpt.work_end + tile->offset, whole.to);
        times.lag_ns = MAX(times.lag_ns, excerpt_lag_ns(&excerpt));
    }
    return times;
}

static bool write_take(struct exporter *self, struct loader *loader, struct scope scope,
                       const struct tile *first, const struct tile *end, struct error *error)
{
    self->tile = first;
    if (!scope_has_worker(scope, first->worker) ||
        !span_overlaps(scope.window, span_hull(tile_extent(first), tile_extent(end - 1))))
        return true;
    struct take_times times = times_of_take(self, scope, first, end);
    begin_take(self, times);
    vector_each (metric, &self->metrics)
        if (metric->worker == first->worker)
            write_metric(self, metric, times.recorded);
    for (const struct tile *tile = first; tile < end; tile++) {
        if (!scope_has_tile(scope, tile))
            continue;
        self->tile = tile;
        self->excerpt = excerpt_in(tile, scope.window);
        if (!write_tile(self, loader, error))
            return false;
    }
    return true;
}

/* A take with no worker holds the samples of whole hosts. */
static void write_samples(struct exporter *self, struct span window)
{
    self->tile = NULL;
    self->take++;
    begin_metadata(&self->text, "proftop_take", 0, 0);
    end_event(&self->text);
    vector_each (metric, &self->metrics)
        if (metric->worker == NO_INDEX)
            write_metric(self, metric, window);
}

bool export_window(struct loader *loader, const struct run *run,
                   const struct export_request *request, uint64_t *slice_count, struct error *error)
{
    struct scope scope = request->scope;
    struct completeness completeness = completeness_of(run, scope, FROM_ALL_SLICES);
    if (!is_complete(completeness))
        return fail(error, "the export would lack %s", describe_lack(completeness).text);
    struct exporter self = {run, output_open(request->path, request->may_overwrite, error),
                            .base_ns = run->on_epoch ? run->extent.from : 0};
    if (!self.output)
        return false;
    buffer_printf(&self.text,
                  "{\"displayTimeUnit\":\"ns\",\"baseTimeNanoseconds\":%" PRId64
                  ",\"traceEvents\":[\n"
                  "{\"ph\":\"M\",\"name\":\"proftop_export\",\"pid\":0,\"args\":{\"version\":%d}}",
                  self.base_ns, EXPORT_VERSION);
    self.metrics = run_metrics(run);
    bool done = true;
    for (size_t first = 0, end; done && first < run->tiles.count; first = end) {
        const struct tile *tiles = run->tiles.items;
        for (end = first + 1;
             end < run->tiles.count && continues_take(&tiles[end - 1], &tiles[end]);)
            end++;
        done = write_take(&self, loader, scope, tiles + first, tiles + end, error);
    }
    write_samples(&self, scope.window);
    metrics_free(&self.metrics);
    if (done && !self.slice_count && !self.reading_count)
        done = fail(error, "the window holds no slice and no sample to export");
    buffer_add(&self.text, "\n]}\n");
    output_write(self.output, &self.text);
    *slice_count = self.slice_count;
    buffer_free(&self.text);
    map_free(&self.processes);
    map_free(&self.threads);
    map_free(&self.tracks);
    map_free(&self.ops);
    map_free(&self.declarations);
    vector_free(&self.slices);
    return output_close(self.output, done, error) && done;
}

#include <proftop/model/run.h>

#include "clock.h"

#include <proftop/base/sort.h>
#include <proftop/base/text.h>

#define LONGEST_PAUSE_IN_A_RUN (NS_PER_SECOND * 3600 * 24 * 7)

struct placed_file {
    struct run_file *file;
    struct span span;
    int64_t offset;
    uint32_t worker;
};

typedef VECTOR(struct placed_file) placed_list;

bool same_host(atom a, atom b)
{
    size_t length = strcspn(atom_text(a), ".");
    return length && length == strcspn(atom_text(b), ".") &&
           strncmp(atom_text(a), atom_text(b), length) == 0;
}

void run_file_copy(struct run_file *copy, const struct run_file *file)
{
    *copy = *file;
    vector_copy(&copy->segments, &file->segments);
    vector_copy(&copy->warnings, &file->warnings);
    vector_each (sealed, &copy->segments)
        sealed_retain(*sealed);
}

void run_file_clear(struct run_file *file)
{
    vector_each (sealed, &file->segments)
        sealed_release(*sealed);
    vector_free(&file->segments);
    vector_free(&file->warnings);
}

/* Ranks in order, then the files that name none. */
static int compare_identity(const struct file_facts *a, const struct file_facts *b)
{
    if (a->rank != NO_RANK || b->rank != NO_RANK)
        return ORDER_OF((uint64_t)a->rank, (uint64_t)b->rank);
    return atom_compare(a->worker, b->worker);
}

static bool starts_before(const struct placed_file *a, const struct placed_file *b,
                          const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

static bool identity_before(const struct placed_file *a, const struct placed_file *b,
                            const void *context)
{
    int order = compare_identity(&a->file->facts, &b->file->facts);
    return order ? order < 0 : starts_before(a, b, context);
}

static bool device_before(const struct device *a, const struct device *b, const void *context)
{
    (void)context;
    return a->worker != b->worker ? a->worker < b->worker : atom_compare(a->name, b->name) < 0;
}

DEFINE_SORT(sort_by_start, struct placed_file, starts_before)
DEFINE_SORT(sort_by_identity, struct placed_file, identity_before)
DEFINE_SORT(sort_devices, struct device, device_before)

static bool hold_the_same(const struct segment *a, const struct segment *b)
{
    if (a->slice_count != b->slice_count || a->ops.count != b->ops.count ||
        a->tracks.count != b->tracks.count)
        return false;
    for (size_t i = 0; i < a->tracks.count; i++)
        if (a->tracks.items[i].process != b->tracks.items[i].process ||
            a->tracks.items[i].thread != b->tracks.items[i].thread)
            return false;
    for (size_t i = 0; i < a->ops.count; i++)
        if (a->ops.items[i].name != b->ops.items[i].name)
            return false;
    return a->slice_count && memcmp(a->totals, b->totals, a->ops.count * sizeof *a->totals) == 0;
}

/* People often unpack a trace beside its .gz. */
static bool skip_if_copy(struct placed_file *placed, const struct placed_file *first_alike)
{
    const struct placed_file *other = placed;
    while (other > first_alike && other[-1].span.from == placed->span.from)
        other--;
    for (; other < placed; other++) {
        if (other->worker != NO_INDEX && span_equals(other->span, placed->span) &&
            hold_the_same(other->file->segments.items[0].segment,
                          placed->file->segments.items[0].segment)) {
            placed->file->status = FILE_SKIPPED;
            placed->file->reason = atom_printf("a copy of %s", atom_text(other->file->path));
            return true;
        }
    }
    return false;
}

static struct worker worker_for(const struct run_file *file, bool overlaps_namesake)
{
    const char *path = atom_text(file->path);
    atom name = file->facts.worker ? file->facts.worker : atom_from(base_name(path));
    if (file->facts.rank != NO_RANK)
        name = atom_printf("rank %lld", (long long)file->facts.rank);
    if (overlaps_namesake && (file->facts.rank != NO_RANK || file->facts.worker))
        name = atom_printf("%s (%s)", atom_text(name), path);
    return (struct worker){file->facts.rank, name};
}

/* Files of one identity are one worker's captures, unless they overlap in time. */
static void find_workers(struct run *run, placed_list *files)
{
    VECTOR(int64_t) busy_until = {0};
    const struct placed_file *first_alike = NULL;
    size_t first_worker = 0;
    sort_by_identity(files->items, files->count, NULL);
    vector_each (placed, files) {
        if (!first_alike || compare_identity(&first_alike->file->facts, &placed->file->facts)) {
            first_alike = placed;
            first_worker = busy_until.count;
        }
        if (skip_if_copy(placed, first_alike))
            continue;
        size_t worker = first_worker;
        while (worker < busy_until.count && !placed->file->facts.shares_worker &&
               busy_until.items[worker] > placed->span.from)
            worker++;
        if (worker == busy_until.count) {
            vector_push(&run->workers, worker_for(placed->file, worker > first_worker));
            vector_push(&busy_until, 0);
        }
        busy_until.items[worker] = placed->span.to;
        placed->worker = (uint32_t)worker;
    }
    vector_free(&busy_until);
}

static void add_parts(struct run *run, const struct placed_file *placed)
{
    uint32_t file = (uint32_t)(placed->file - run->files.items);
    if (!run->captures.count || vector_last(&run->captures)->span.to <= placed->span.from)
        vector_push(&run->captures, (struct capture){.span = placed->span, .first_file = file});
    struct capture *capture = vector_last(&run->captures);
    capture->span = span_hull(capture->span, placed->span);
    capture->file_count++;
    capture->bytes += placed->file->size;
    vector_each (sealed, &placed->file->segments) {
        if (span_is_empty(sealed->segment->extent))
            continue;
        vector_push(&run->parts,
                    (struct part){sealed->segment, sealed->detail, placed->offset, file,
                                  placed->worker, (uint32_t)run->captures.count - 1});
        capture->slice_count += sealed->segment->slice_count;
        run->slice_count += sealed->segment->slice_count;
        run->extent = span_hull(run->extent, part_extent(vector_last(&run->parts)));
    }
}

static void list_devices(struct run *run)
{
    struct map seen = {0};
    vector_each (part, &run->parts) {
        vector_each (activity, &part->segment->devices) {
            struct map_key key = {part->worker, activity->name, 0};
            if (map_get_or_put(&seen, key, run->devices.count) == run->devices.count)
                vector_push(&run->devices, (struct device){part->worker, activity->name});
        }
    }
    map_free(&seen);
    sort_devices(run->devices.items, run->devices.count, NULL);
}

static const char *sign_of_several_experiments(const struct run *run)
{
    for (size_t i = 1; i < run->workers.count; i++)
        if (run->workers.items[i].rank != NO_RANK &&
            run->workers.items[i].rank == run->workers.items[i - 1].rank)
            return "one rank was recorded twice at the same time";
    int64_t world_size = 0;
    vector_each (file, &run->files) {
        if (world_size && file->facts.world_size && file->facts.world_size != world_size)
            return "the files give different world sizes";
        world_size = MAX(world_size, file->facts.world_size);
    }
    const struct capture *captures = run->captures.items;
    for (size_t i = 1; i < run->captures.count; i++)
        if (captures[i].span.from - captures[i - 1].span.to > LONGEST_PAUSE_IN_A_RUN)
            return "the captures are over a week apart";
    return NULL;
}

static void collect_warnings(struct run *run)
{
    const char *sign = sign_of_several_experiments(run);
    if (sign)
        warn(&run->warnings, NO_OFFSET,
             atom_text(atom_printf("this looks like several experiments, not one run: %s", sign)));
    vector_each (file, &run->files) {
        vector_each (warning, &file->warnings) {
            warning->file = file->path;
            vector_push(&run->warnings, *warning);
        }
    }
}

/* `workers` has an entry per file. */
static void add_series(struct run *run, const int64_t *offsets, const uint32_t *workers)
{
    struct span ambient = NO_SPAN;
    for (uint32_t index = 0; index < run->files.count; index++) {
        const struct run_file *file = &run->files.items[index];
        struct span *extent = file->facts.is_ambient ? &ambient : &run->extent;
        if (!file_is_used(file) ||
            (file->facts.is_ambient && !run->on_epoch && !span_is_empty(run->extent)))
            continue;
        vector_each (sealed, &file->segments) {
            const struct segment *segment = sealed->segment;
            if (segment->counters.count || segment->scalars.count ||
                segment->restart_step != NO_RESTART)
                vector_push(&run->series, (struct part){segment, NULL, offsets[index], index,
                                                        workers[index], NO_INDEX});
            if (!span_is_empty(segment->series_extent))
                *extent = span_hull(*extent, span_shift(segment->series_extent, offsets[index]));
        }
    }
    if (span_is_empty(run->extent) && !span_is_empty(ambient)) {
        run->extent = ambient;
        run->on_epoch = true;
    }
    run->extent.to = MAX(run->extent.to, ambient.to);
    if (!run->captures.count && !span_is_empty(run->extent))
        vector_push(&run->captures, (struct capture){.span = run->extent});
}

void run_assemble(struct run *run)
{
    placed_list files = {0};
    skip_twins(run);
    int64_t *offsets = place_files(run);
    uint32_t *workers = allocate(run->files.count, sizeof *workers);
    for (size_t i = 0; i < run->files.count; i++) {
        struct run_file *file = &run->files.items[i];
        workers[i] = NO_INDEX;
        run->peak_flops = MAX(run->peak_flops, file->facts.peak_flops);
        run->peak_bandwidth = MAX(run->peak_bandwidth, file->facts.peak_bandwidth);
        if (file_is_used(file) && !span_is_empty(file_recorded(file)))
            vector_push(&files,
                        (struct placed_file){file, span_shift(file_recorded(file), offsets[i]),
                                             offsets[i], NO_INDEX});
    }
    find_workers(run, &files);
    sort_by_start(files.items, files.count, NULL);
    run->extent = NO_SPAN;
    vector_each (placed, &files) {
        workers[placed->file - run->files.items] = placed->worker;
        if (placed->worker != NO_INDEX)
            add_parts(run, placed);
    }
    add_series(run, offsets, workers);
    free(workers);
    free(offsets);
    vector_free(&files);
    list_devices(run);
    collect_warnings(run);
}

void run_shift_workers(struct run *run, const int64_t *shifts)
{
    vector_each (part, &run->series)
        part->offset += part->worker == NO_INDEX ? 0 : shifts[part->worker];
    vector_each (part, &run->parts)
        run->captures.items[part->capture].span = NO_SPAN;
    vector_each (part, &run->parts) {
        struct capture *capture = &run->captures.items[part->capture];
        part->offset += shifts[part->worker];
        capture->span = span_hull(capture->span, part_recorded(part));
        run->extent = span_hull(run->extent, part_extent(part));
    }
}

void run_destroy(struct run *run)
{
    if (!run)
        return;
    vector_each (file, &run->files)
        run_file_clear(file);
    vector_free(&run->files);
    vector_free(&run->parts);
    vector_free(&run->series);
    vector_free(&run->workers);
    vector_free(&run->captures);
    vector_free(&run->devices);
    vector_free(&run->warnings);
    free(run);
}

const struct activity *part_activity(const struct part *part, struct device device)
{
    if (part->segment->is_stub)
        return NULL;
    if (part->worker != device.worker)
        return NULL;
    if (device.name == NO_ATOM)
        return &part->segment->host;
    vector_each (activity, &part->segment->devices)
        if (activity->name == device.name)
            return activity;
    return NULL;
}

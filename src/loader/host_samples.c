/* While a run is live and nothing records it, the viewer samples this host, in memory alone. The
 * samples stand in the run as a file whose facts say `is_ambient`. */
#include "loading.h"

#include <proftop/base/stopwatch.h>
#include <proftop/base/text.h>
#include <proftop/system/sampler.h>

#include <string.h>

#define INTERVAL_NS (NS_PER_SECOND / 2)

/* An old run that was just copied here has fresh files, but is not running. */
#define LONGEST_SILENCE_NS (NS_PER_SECOND * 3600 * 6)

/* A recording that has grown this lately still has its recorder. */
#define RECORDER_SILENCE_NS (10 * NS_PER_SECOND)

enum { READINGS_IN_A_SEGMENT = 8192, MOST_BYTES = 24 << 20 };

static int64_t end_of(const struct run_file *file)
{
    const struct segment *last = vector_last(&file->segments)->segment;
    int64_t end = MAX(MAX(last->extent.to, last->series_extent.to), 0);
    return add_durations(end, file->facts.has_base ? file->facts.base_ns : 0);
}

/* What the run's own files say about where and when it ran. */
struct whereabouts {
    bool has_data, has_recent_data, is_being_recorded;
    bool names_this_host, names_another_host;
};

static struct whereabouts find_whereabouts(const struct loader *loader, atom host, int64_t now)
{
    struct whereabouts found = {0};
    atom recording = atom_from("record");
    each_entry (entry, loader) {
        const struct run_file *file = &entry->file;
        if (file->facts.is_sampled_by_viewer || !file->segments.count)
            continue;
        found.has_data = true;
        found.has_recent_data |= now - end_of(file) < LONGEST_SILENCE_NS;
        if (file->facts.format == recording && entry->pass)
            found.is_being_recorded |= now - entry->pass->changed_ns < RECORDER_SILENCE_NS;
        if (same_host(file->facts.host, host))
            found.names_this_host = true;
        else if (file->facts.host)
            found.names_another_host = true;
    }
    return found;
}

enum verdict {
    SAMPLES_WANTED,
    SAMPLES_PAUSED,   /* those taken so far stay */
    SAMPLES_UNWANTED, /* they are switched off, or turn out to be of the wrong host */
};

static enum verdict judge(const struct loader *loader, atom host)
{
    if (loader->options.sampling == SAMPLE_NEVER)
        return SAMPLES_UNWANTED;
    if (!loader->has_loaded)
        return SAMPLES_PAUSED;
    if (loader->options.sampling == SAMPLE_ALWAYS)
        return SAMPLES_WANTED;

    int64_t now = wall_clock_ns();
    struct whereabouts run = find_whereabouts(loader, host, now);
    /* A login node's load is not the job's. */
    if (run.names_another_host && !run.names_this_host)
        return SAMPLES_UNWANTED;
    bool has_changed_lately = now - loader->newest_change_ns < loader->options.quiet_ns;
    bool is_live = run.has_data ? run.has_recent_data && has_changed_lately : loader->has_folder;
    return is_live && !run.is_being_recorded ? SAMPLES_WANTED : SAMPLES_PAUSED;
}

static void forget_oldest(struct host_samples *self)
{
    if (self->segments.count * READINGS_IN_A_SEGMENT * sizeof(struct reading) <= MOST_BYTES)
        return;
    sealed_release(self->segments.items[0]);
    memmove(self->segments.items, self->segments.items + 1,
            --self->segments.count * sizeof *self->segments.items);
}

static void take_sample(struct loader *loader, struct host_samples *self)
{
    struct run_file file = {
        .status = FILE_READ,
        .is_growing = true,
        .facts = {atom_from("live"), NO_RANK, .host = self->host, .is_sampled_by_viewer = true}};
    const sample_list *samples = sampler_take(self->sampler, wall_clock_ns(), false);
    vector_each (sample, samples) {
        bool is_core = is_core_metric(sample->name);
        struct counter *counter =
            keyed_item(&self->draft.counters, &self->counters, (struct map_key){.a = sample->name},
                       sampled_counter(sample->name, file.facts.host,
                                       is_core ? CORE_INTERVAL_NS : INTERVAL_NS));
        vector_push(&counter->readings, (struct reading){sample->time, sample->value});
    }
    struct draft draft;
    bool is_full = draft_series_size(&self->draft) >= READINGS_IN_A_SEGMENT;
    if (is_full)
        draft_take_series(&self->draft, &draft);
    else
        draft_copy(&draft, &self->draft);
    struct sealed newest = segment_seal(&draft, &file.warnings);
    vector_each (sealed, &self->segments)
        vector_push(&file.segments, sealed_retain(*sealed));
    vector_push(&file.segments, newest);
    if (is_full)
        vector_push(&self->segments, sealed_retain(newest));
    forget_oldest(self);

    loader_lock(loader);
    /* The first sample adds a file, which is more of a change than the later ones. */
    loader->sample_count += self->entry->content == CONTENT_READ;
    publish(loader, self->entry, file);
    loader_unlock(loader);
}

static struct host_samples *host_samples_create(struct loader *loader, atom host)
{
    struct host_samples *self = allocate_zeroed(1, sizeof *self);
    struct found_file found = {atom_from("(samples of this host)"), .is_pipe = true};
    self->host = host;
    self->entry = add_entry(loader, found, source_create("", &(struct source_options){0}));
    self->entry->order = UINT64_MAX;
    draft_init(&self->draft);
    return self;
}

static void sample_if_due(struct loader *loader, struct host_samples *self)
{
    if (monotonic_ns() - self->sampled_ns <= INTERVAL_NS * 9 / 10)
        return;
    if (!self->sampler)
        self->sampler = sampler_create(&(struct sampler_options){.of_host = true});
    self->sampled_ns = monotonic_ns();
    take_sample(loader, self);
}

bool host_samples_tick(struct loader *loader, struct host_samples **samples)
{
    atom host = this_host_name();
    loader_lock(loader);
    enum verdict verdict = judge(loader, host);
    loader->is_sampling = verdict == SAMPLES_WANTED;
    if (verdict == SAMPLES_WANTED && !*samples)
        *samples = host_samples_create(loader, host);
    if (verdict == SAMPLES_UNWANTED && *samples)
        remove_entry(loader, (*samples)->entry);
    loader_unlock(loader);

    if (verdict == SAMPLES_WANTED) {
        sample_if_due(loader, *samples);
    } else if (verdict == SAMPLES_UNWANTED) {
        host_samples_destroy(*samples);
        *samples = NULL;
    } else if (*samples) {
        sampler_destroy((*samples)->sampler);
        (*samples)->sampler = NULL;
    }
    return verdict == SAMPLES_WANTED;
}

void host_samples_destroy(struct host_samples *samples)
{
    if (!samples)
        return;
    sampler_destroy(samples->sampler);
    draft_free(&samples->draft);
    map_free(&samples->counters);
    vector_each (sealed, &samples->segments)
        sealed_release(*sealed);
    vector_free(&samples->segments);
    free(samples);
}

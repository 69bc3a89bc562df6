/* While a run is live and nothing records it, the viewer samples this host, in memory alone. */
#include "loading.h"

#include <proftop/base/stopwatch.h>
#include <proftop/base/text.h>
#include <proftop/system/sampler.h>

#include <string.h>

#define INTERVAL_NS (NS_PER_SECOND / 2)

/* An old run that was just copied here has fresh files, but is not running. */
#define LONGEST_SILENCE_NS (NS_PER_SECOND * 3600 * 6)

enum { READINGS_IN_A_SEGMENT = 8192, MOST_BYTES = 24 << 20 };

struct ambient {
    struct sampler *sampler; /* NULL while it pauses */
    struct entry *entry;
    struct draft draft;
    struct map counters;
    sealed_list segments;
    int64_t sampled_ns;
};

static int64_t end_of(const struct run_file *file)
{
    const struct segment *last = vector_last(&file->segments)->segment;
    int64_t end = MAX(MAX(last->extent.to, last->series_extent.to), 0);
    return add_durations(end, file->facts.has_base ? file->facts.base_ns : 0);
}

/* A login node's load is not the job's. */
static bool is_wanted(const struct loader *loader)
{
    if (loader->options.sampling != SAMPLE_IF_FITTING)
        return loader->options.sampling == SAMPLE_ALWAYS;
    bool names_this = false, names_another = false, has_data = false, is_recent = false;
    int64_t now = wall_clock_ns();
    atom here = this_host_name(), recording = atom_from("record");
    vector_each (each, &loader->entries) {
        const struct run_file *file = &(*each)->file;
        if (file->facts.is_ambient || !file->segments.count)
            continue;
        if (file->facts.format == recording && (*each)->job &&
            now - (*each)->job->changed_ns < 10 * NS_PER_SECOND)
            return false;
        has_data = true;
        is_recent |= now - end_of(file) < LONGEST_SILENCE_NS;
        names_this |= same_host(file->facts.host, here);
        names_another |= file->facts.host && !same_host(file->facts.host, here);
    }
    bool is_live = has_data ? is_recent && now - loader->newest_change_ns < loader->options.quiet_ns
                            : loader->has_folder;
    return is_live && (names_this || !names_another);
}

static void forget_oldest(struct ambient *self)
{
    if (self->segments.count * READINGS_IN_A_SEGMENT * sizeof(struct reading) <= MOST_BYTES)
        return;
    sealed_release(self->segments.items[0]);
    memmove(self->segments.items, self->segments.items + 1,
            --self->segments.count * sizeof *self->segments.items);
}

static void take_sample(struct loader *loader, struct ambient *self)
{
    struct run_file file = {
        .status = FILE_READ,
        .is_growing = true,
        .facts = {atom_from("live"), NO_RANK, .host = this_host_name(), .is_ambient = true}};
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
    publish(loader, self->entry, file);
}

/* Samples that turn out to be of the wrong host, or are switched off, go away. */
static bool must_vanish(const struct loader *loader)
{
    bool names_another = false;
    vector_each (each, &loader->entries) {
        const struct file_facts *facts = &(*each)->file.facts;
        if (facts->is_ambient || !(*each)->file.segments.count)
            continue;
        if (same_host(facts->host, this_host_name()))
            return loader->options.sampling == SAMPLE_NEVER;
        names_another |= facts->host != NO_ATOM;
    }
    return names_another || loader->options.sampling == SAMPLE_NEVER;
}

bool ambient_tick(struct loader *loader, struct ambient **ambient)
{
    pthread_mutex_lock(&loader->lock);
    bool wanted = loader->is_sampling = loader->has_loaded && is_wanted(loader);
    bool vanishes = *ambient && !wanted && must_vanish(loader);
    if (vanishes)
        remove_entry(loader, (*ambient)->entry);
    if (wanted && !*ambient) {
        *ambient = allocate_zeroed(1, sizeof **ambient);
        (*ambient)->entry = add_entry(
            loader, (struct found_file){atom_from("(samples of this host)"), .is_pipe = true},
            source_create("", &(struct source_options){0}));
        (*ambient)->entry->order = UINT64_MAX;
        draft_init(&(*ambient)->draft);
    }
    pthread_mutex_unlock(&loader->lock);

    struct ambient *self = *ambient;
    if (vanishes) {
        ambient_destroy(self);
        *ambient = NULL;
    } else if (self && !wanted) {
        sampler_destroy(self->sampler);
        self->sampler = NULL;
    } else if (self && monotonic_ns() - self->sampled_ns > INTERVAL_NS * 9 / 10) {
        self->sampler = self->sampler ? self->sampler
                                      : sampler_create(&(struct sampler_options){.of_host = true});
        self->sampled_ns = monotonic_ns();
        take_sample(loader, self);
    }
    return wanted;
}

void ambient_destroy(struct ambient *ambient)
{
    if (!ambient)
        return;
    sampler_destroy(ambient->sampler);
    draft_free(&ambient->draft);
    map_free(&ambient->counters);
    vector_each (sealed, &ambient->segments)
        sealed_release(*sealed);
    vector_free(&ambient->segments);
    free(ambient);
}

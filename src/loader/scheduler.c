/* What each worker does next. Every task starts and ends with the lock held. */
#include "loading.h"

#include <proftop/base/stopwatch.h>

static void empty_ring(const struct loader *loader, struct job *job)
{
    for (struct block *block = job->ring; block < job->ring + loader->ring_size; block++) {
        if (block->prescan)
            job->format->free_prescan(block->prescan);
        buffer_free(&block->text);
        *block = (struct block){0};
    }
}

void job_destroy(const struct loader *loader, struct job *job)
{
    empty_ring(loader, job);
    if (job->reader)
        job->format->destroy(job->reader);
    vector_each (sealed, &job->segments)
        sealed_release(*sealed);
    vector_free(&job->segments);
    vector_free(&job->sealing_warnings);
    stream_close(job->stream);
    source_release(job->source);
    free(job->ring);
    free(job);
}

/* The budget looks at every file, which after each of very many small ones would be quadratic. */
static bool budget_is_due(struct loader *loader, const struct job *job)
{
    enum { BYTES_PER_ENTRY = 256, LEAST_BYTES_PER_JOB = 64 << 10 };
    loader->unbudgeted_bytes += job->format ? MAX(job->merged_bytes, LEAST_BYTES_PER_JOB) : 0;
    if (!loader->unbudgeted_bytes ||
        (loader->queue.count && loader->unbudgeted_bytes < loader->entries.count * BYTES_PER_ENTRY))
        return false;
    loader->unbudgeted_bytes = 0;
    return true;
}

static void take_off_duty(struct loader *loader, const struct job *job)
{
    size_t at = 0;
    while (loader->jobs.items[at] != job)
        at++;
    for (loader->jobs.count--; at < loader->jobs.count; at++)
        loader->jobs.items[at] = loader->jobs.items[at + 1];
    if (budget_is_due(loader, job))
        enforce_budget(loader);
    announce_change(loader);
}

/* A member gives its archive's cursor back, unless it is an archive that still needs it. */
static void retire(struct loader *loader, struct job *job)
{
    struct entry *entry = job->entry;
    stream_close(job->stream);
    job->stream = NULL;
    entry->job = NULL;
    if (job->cut_too_early) {
        entry->cut_margin_ns = job->cut_margin_ns;
        entry->was_read = false;
    }
    if (job->cut_too_early || entry->listing)
        enqueue(loader, entry);
    else if (entry->archive && !job->is_reload)
        enqueue(loader, entry->archive);
    take_off_duty(loader, job);
    pthread_mutex_unlock(&loader->lock);
    job_destroy(loader, job);
    pthread_mutex_lock(&loader->lock);
}

static void park(struct loader *loader, struct job *job)
{
    empty_ring(loader, job);
    job->is_parked = job->was_parked = true;
    take_off_duty(loader, job);
}

void job_resume(struct loader *loader, struct job *job)
{
    job->next_read = job->next_merge = 0;
    job->read_offset = job->merged_bytes;
    job->is_parked = job->merging = job->input_ended = job->drained = false;
    vector_push(&loader->jobs, job);
    pthread_cond_signal(&loader->work_came);
}

static struct job *job_create(struct loader *loader, struct entry *entry)
{
    const struct loader_options *options = &loader->options;
    struct job *job = allocate(1, sizeof *job);
    *job = (struct job){entry,
                        entry->found,
                        source_retain(entry->source),
                        .is_reload = entry->was_read,
                        .replaces_another = entry->file.segments.count ||
                                            (entry->replaces && !entry->replaces->is_gone),
                        .ring = allocate_zeroed(loader->ring_size, sizeof *job->ring),
                        .readers = 1,
                        .changed_ns = entry->found.modified_ns,
                        .clip = entry->clip,
                        .cut = -TIME_LIMIT,
                        .cut_margin_ns = entry->archive ? TIME_LIMIT : entry->cut_margin_ns};
    /* A file server's clock may be off, so a file that appears later counts as fresh in any case.
     */
    if (loader->has_loaded)
        job->changed_ns = wall_clock_ns();
    job->may_park = options->follows && !job->is_reload &&
                    wall_clock_ns() - job->changed_ns < options->quiet_ns;
    entry->job = job;
    entry->awaits_clip = false;
    vector_push(&loader->jobs, job);
    return job;
}

static void open_next(struct loader *loader)
{
    struct entry *entry = loader->queue.items[--loader->queue.count];
    entry->queued = false;
    if (entry->listing) {
        list_next_member(loader, entry);
        return;
    }
    if (entry->is_gone && entry->archive && !entry->was_read)
        enqueue(loader, entry->archive);
    if (entry->is_gone || (entry->was_read && entry->need == NEED_NONE && !entry->awaits_clip))
        return;
    struct job *job = job_create(loader, entry);
    pthread_mutex_unlock(&loader->lock);
    bool opened = job_open(loader, job);
    pthread_mutex_lock(&loader->lock);
    if (!opened) {
        retire(loader, job);
        return;
    }
    entry->format = job->format;
    job->positional = source_is_plain_file(job->source);
    job->read_offset = job->ring[0].text.length;
    job->input_ended = job->ring[0].state == STREAM_ENDED;
    job->ring[0].ready = true;
    job->next_read = 1;
    job->readers = 0;
}

static struct block *block_at(const struct loader *loader, const struct job *job, uint64_t number)
{
    return &job->ring[number % loader->ring_size];
}

static bool can_read(const struct loader *loader, const struct job *job)
{
    return !job->input_ended && (job->positional || !job->readers) &&
           job->next_read - job->next_merge < loader->ring_size;
}

static void read_and_prescan(struct loader *loader, struct job *job)
{
    struct block *block = block_at(loader, job, job->next_read++);
    block->offset = job->read_offset;
    job->read_offset += job->positional ? loader->options.block_size : 0;
    job->readers++;
    job->scanners++;
    pthread_mutex_unlock(&loader->lock);
    job_read(loader, job, block);
    pthread_mutex_lock(&loader->lock);

    job->readers--;
    job->read_offset += job->positional ? 0 : block->text.length;
    job->input_ended |= block->state == STREAM_ENDED;
    job->stalled = block->state == STREAM_STALLED;
    if (job->format->prescan && block->text.length) {
        pthread_cond_signal(&loader->work_came);
        pthread_mutex_unlock(&loader->lock);
        block->prescan = job->format->prescan(&block->text, block->offset);
        pthread_mutex_lock(&loader->lock);
    }
    job->scanners--;
    block->ready = true;
}

static bool can_merge(const struct loader *loader, const struct job *job)
{
    return !job->merging &&
           (job->drained ? !job->scanners : block_at(loader, job, job->next_merge)->ready);
}

static void merge_or_finish(struct loader *loader, struct job *job)
{
    struct block *block = block_at(loader, job, job->next_merge);
    bool finishing = job->drained;
    job->has_spare_thread =
        finishing && loader->jobs.count + loader->queue.count < (size_t)loader->options.threads;
    job->merging = true;
    pthread_mutex_unlock(&loader->lock);
    bool has_ended = finishing && job_finish(loader, job);
    if (!finishing)
        job_merge(loader, job, block);
    pthread_mutex_lock(&loader->lock);
    if (finishing) {
        (has_ended || job->entry->is_gone ? retire : park)(loader, job);
        return;
    }
    job->drained = block->state == STREAM_ENDED || job->cut_too_early || job->entry->is_gone ||
                   job->reader->is_past_a_limit;
    job->input_ended |= job->drained;
    job->bytes_held = draft_sealed_bytes(&job->reader->draft);
    job->merging = block->ready = false;
    job->next_merge++;
}

/* Finishing what is begun comes first, which keeps few files in memory at once. */
static bool do_one_task(struct loader *loader)
{
    struct job *to_merge = NULL, *to_read = NULL;
    size_t flowing = 0;
    uint64_t held = 0;
    vector_each (job, &loader->jobs)
        held += (*job)->bytes_held;
    bool is_tight = held > loader->options.most_per_file / 2; /* so only the oldest goes on */
    vector_each (job, &loader->jobs) {
        bool must_wait = is_tight && flowing && !(*job)->stalled;
        flowing += !(*job)->stalled;
        if (!to_merge && can_merge(loader, *job))
            to_merge = *job;
        if ((!to_read || to_read->stalled) && !must_wait && can_read(loader, *job))
            to_read = *job;
    }
    bool can_open =
        loader->queue.count && flowing < (is_tight ? 1 : (size_t)loader->options.threads);
    bool can_fetch = loader->arguments.waiting && !loader->arguments.running;
    if (!can_fetch && !to_merge && !to_read && !can_open)
        return false;

    pthread_cond_signal(&loader->work_came);
    if (can_fetch)
        fetch_arguments(loader);
    else if (to_merge)
        merge_or_finish(loader, to_merge);
    else if (to_read && !(to_read->stalled && can_open))
        read_and_prescan(loader, to_read);
    else
        open_next(loader);
    return true;
}

void *work(void *argument)
{
    struct loader *loader = argument;
    yield_to_the_job();
    pthread_mutex_lock(&loader->lock);
    while (!loader->cancel) {
        if (do_one_task(loader))
            continue;
        if (!is_busy(loader))
            pthread_cond_broadcast(&loader->went_idle);
        if (!loader->has_loaded && !is_reading(loader)) {
            loader->has_loaded = true;
            wake_listener(loader);
        }
        pthread_cond_wait(&loader->work_came, &loader->lock);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

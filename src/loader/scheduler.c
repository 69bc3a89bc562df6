/* What each worker does next. Every task starts and ends with the lock held. */
#include "loading.h"

#include <proftop/base/sort.h>

static bool is_older(const uint32_t *a, const uint32_t *b, const void *context)
{
    const struct entry *entries = context;
    int64_t a_time = entries[*a].found.modified_ns, b_time = entries[*b].found.modified_ns;
    /* Ranks finish writing within moments of each other, and rank 0 should show first. */
    a_time /= 10 * NS_PER_SECOND;
    b_time /= 10 * NS_PER_SECOND;
    return a_time != b_time ? a_time < b_time : *a > *b;
}

DEFINE_SORT(sort_newest_last, uint32_t, is_older)

static void find_files(struct loader *loader)
{
    struct walk walk = {.cancel = &loader->cancel};
    struct source_options keeping = {.rereadable = loader->options.interactive};
    loader->walk = WALK_RUNNING;
    pthread_mutex_unlock(&loader->lock);
    for (size_t i = 0; i < loader->options.path_count; i++)
        walk_add(&walk, loader->options.paths[i]);
    pthread_mutex_lock(&loader->lock);

    vector_each (found, &walk.files)
        vector_push(&loader->entries,
                    (struct entry){.found = *found,
                                   .file = {found->path, found->size, .facts.rank = NO_RANK},
                                   .source = source_create(atom_text(found->path), &keeping)});
    vector_each (entry, &loader->entries)
        enqueue(loader, entry);
    sort_newest_last(loader->queue.items, loader->queue.count, loader->entries.items);
    walk_free(&walk);
    loader->walk = WALK_DONE;
    announce_change(loader);
}

void job_destroy(const struct loader *loader, struct job *job)
{
    for (struct block *block = job->ring; block < job->ring + loader->ring_size; block++) {
        if (block->prescan)
            job->format->free_prescan(block->prescan);
        buffer_free(&block->text);
    }
    if (job->reader)
        job->format->destroy(job->reader);
    vector_each (sealed, &job->segments)
        sealed_release(*sealed);
    vector_free(&job->segments);
    vector_free(&job->sealing_warnings);
    stream_close(job->stream);
    free(job->ring);
    free(job);
}

static void retire(struct loader *loader, struct job *job)
{
    size_t at = 0;
    while (loader->jobs.items[at] != job)
        at++;
    for (loader->jobs.count--; at < loader->jobs.count; at++)
        loader->jobs.items[at] = loader->jobs.items[at + 1];
    job->entry->in_progress = false;
    if (job->cut_too_early) {
        job->entry->must_not_cut = true;
        enqueue(loader, job->entry);
    }
    enforce_budget(loader);
    announce_change(loader);
    pthread_mutex_unlock(&loader->lock);
    job_destroy(loader, job);
    pthread_mutex_lock(&loader->lock);
}

static void open_next(struct loader *loader)
{
    struct entry *entry = &loader->entries.items[loader->queue.items[--loader->queue.count]];
    entry->queued = false;
    if (entry->was_read && entry->need == NEED_NONE)
        return;
    struct job *job = allocate(1, sizeof *job);
    *job = (struct job){.entry = entry,
                        .ring = allocate_zeroed(loader->ring_size, sizeof *job->ring),
                        .shows_previews = loader->options.interactive && !entry->was_read,
                        .may_cut = !entry->must_not_cut,
                        .readers = 1,
                        .cut = -TIME_LIMIT};
    entry->in_progress = true;
    vector_push(&loader->jobs, job);
    pthread_mutex_unlock(&loader->lock);
    bool opened = job_open(loader, job);
    pthread_mutex_lock(&loader->lock);
    if (!opened) {
        retire(loader, job);
        return;
    }
    entry->format = job->format;
    job->positional = source_is_plain_file(entry->source);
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
    job->merging = true;
    pthread_mutex_unlock(&loader->lock);
    if (finishing)
        job_finish(loader, job);
    else
        job_merge(loader, job, block);
    pthread_mutex_lock(&loader->lock);
    if (finishing) {
        retire(loader, job);
        return;
    }
    job->drained = block->state == STREAM_ENDED || job->cut_too_early;
    job->input_ended |= job->drained;
    job->merging = block->ready = false;
    job->next_merge++;
}

/* Finishing what is begun comes first, which keeps few files in memory at once. */
static bool do_one_task(struct loader *loader)
{
    struct job *to_merge = NULL, *to_read = NULL;
    size_t flowing = 0;
    vector_each (job, &loader->jobs) {
        flowing += !(*job)->stalled;
        if (!to_merge && can_merge(loader, *job))
            to_merge = *job;
        if ((!to_read || to_read->stalled) && can_read(loader, *job))
            to_read = *job;
    }
    bool can_open = loader->queue.count && flowing < (size_t)loader->options.threads;
    bool can_fetch = loader->arguments.waiting && !loader->arguments.running;
    if (loader->walk != WALK_WAITING && !can_fetch && !to_merge && !to_read && !can_open)
        return false;

    pthread_cond_signal(&loader->work_came);
    if (loader->walk == WALK_WAITING)
        find_files(loader);
    else if (can_fetch)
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
    pthread_mutex_lock(&loader->lock);
    while (!loader->cancel) {
        if (do_one_task(loader))
            continue;
        if (!is_busy(loader))
            pthread_cond_broadcast(&loader->went_idle);
        pthread_cond_wait(&loader->work_came, &loader->lock);
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

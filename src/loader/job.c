/* The stages of one pass through a file, and how their results reach its entry. */
#include "loading.h"

#include <proftop/base/stopwatch.h>

enum {
    HEAD_SIZE = 64 << 10,
    FEWEST_SLICES_TO_CUT = 4096,
    MOST_SLICES_TO_PREVIEW = 2 << 20, /* a preview is a copy */
    PREVIEW_COST_SHARE = 10,
};

#define PREVIEW_DELAY_NS (NS_PER_SECOND / 2)

/* Takes over `file`. */
static void publish(struct loader *loader, struct entry *entry, struct run_file file)
{
    file.path = entry->found.path;
    file.size = MAX(entry->found.size, source_progress(entry->source));
    if (!file.facts.written_ns)
        file.facts.written_ns = entry->found.modified_ns;
    pthread_mutex_lock(&loader->lock);
    struct run_file replaced = entry->file;
    entry->file = file;
    entry->was_read = file.status != FILE_PENDING;
    announce_change(loader);
    pthread_mutex_unlock(&loader->lock);
    run_file_clear(&replaced);
}

/* A file that was read before keeps its summary. */
static void give_up(struct loader *loader, struct entry *entry, atom reason, bool worth_a_warning)
{
    if (!entry->was_read) {
        struct run_file file = {.status = FILE_SKIPPED, .reason = reason, .facts.rank = NO_RANK};
        if (worth_a_warning || entry->found.missed)
            warn(&file.warnings, NO_OFFSET,
                 atom_text(atom_printf("skipped: %s", atom_text(reason))));
        publish(loader, entry, file);
        return;
    }
    pthread_mutex_lock(&loader->lock);
    entry->cannot_reload = true;
    warn(&entry->file.warnings, NO_OFFSET,
         atom_text(atom_printf("slices dropped to save memory cannot be read again: %s",
                               atom_text(reason))));
    pthread_mutex_unlock(&loader->lock);
}

static void read_stream(struct stream *stream, struct block *block, size_t size)
{
    size_t wanted = size - block->text.length;
    size_t got = stream_read(stream, buffer_room(&block->text, wanted), wanted);
    buffer_resize(&block->text, block->text.length + got);
    block->state = got < wanted ? stream->state : STREAM_FLOWING;
    block->problem = stream_problem(stream);
}

bool job_open(struct loader *loader, struct job *job)
{
    struct entry *entry = job->entry;
    struct block *head = &job->ring[0];
    struct error error;
    atom reason = entry->found.problem;
    if (reason) {
        give_up(loader, entry, reason, false);
        return false;
    }
    job->stream = source_open(entry->source, &loader->cancel, &error);
    if (!job->stream) {
        give_up(loader, entry, atom_from(error.message), true);
        return false;
    }
    do {
        read_stream(job->stream, head, HEAD_SIZE);
        job->format = format_detect(&head->text, &reason);
    } while (!job->format && head->state == STREAM_STALLED && !loader->cancel);
    if (!job->format) {
        give_up(loader, entry, head->problem ? head->problem : reason, head->problem);
        return false;
    }
    job->reader = job->format->create(atom_text(entry->found.path));
    job->next_preview_ns = monotonic_ns() + PREVIEW_DELAY_NS;
    return true;
}

void job_read(const struct loader *loader, const struct job *job, struct block *block)
{
    size_t size = loader->options.block_size;
    buffer_resize(&block->text, 0);
    if (!job->positional) {
        read_stream(job->stream, block, size);
        return;
    }
    size_t got = source_read_plain(job->stream, block->offset, buffer_room(&block->text, size),
                                   size, &block->problem);
    buffer_resize(&block->text, got);
    block->state = got < size ? STREAM_ENDED : STREAM_FLOWING;
}

static struct sealed seal(const struct job *job, struct draft *draft, warning_list *warnings)
{
    job->format->describe(job->reader, draft);
    return segment_seal(draft, warnings);
}

/* What is missing from a file that has not ended is no damage yet, so this gives no warnings. */
static struct sealed seal_a_copy(const struct job *job)
{
    struct draft copy;
    warning_list ignored = {0};
    draft_copy(&copy, &job->reader->draft);
    struct sealed sealed = seal(job, &copy, &ignored);
    vector_free(&ignored);
    return sealed;
}

/* Seals for good what lies before the last quiet moment, so that later previews stay small. */
static bool try_to_cut(struct job *job, struct sealed preview)
{
    struct draft *draft = &job->reader->draft, earlier;
    if (!job->may_cut || preview.detail->count < FEWEST_SLICES_TO_CUT || !draft_can_split(draft))
        return false;
    int64_t time = detail_last_quiet_time(preview.detail);
    if (time <= draft->times.from)
        return false;
    draft_split(draft, time, &earlier);
    job->cut = time;
    vector_push(&job->segments, seal(job, &earlier, &job->sealing_warnings));
    return true;
}

static struct run_file file_so_far(const struct job *job)
{
    struct run_file file = {.status = FILE_PENDING, .facts = job->reader->facts};
    vector_each (sealed, &job->segments)
        vector_push(&file.segments, sealed_retain(*sealed));
    warnings_add_all(&file.warnings, &job->reader->warnings);
    warnings_add_all(&file.warnings, &job->sealing_warnings);
    return file;
}

static void add_unless_empty(struct run_file *file, struct sealed sealed)
{
    if (span_is_empty(sealed.segment->extent))
        sealed_release(sealed);
    else
        vector_push(&file->segments, sealed);
}

static void show_preview(struct loader *loader, struct job *job, bool stalled)
{
    int64_t began = monotonic_ns();
    struct sealed preview = seal_a_copy(job);
    if (stalled && try_to_cut(job, preview)) {
        sealed_release(preview);
        preview = seal_a_copy(job);
    }
    struct run_file file = file_so_far(job);
    add_unless_empty(&file, preview);
    publish(loader, job->entry, file);
    job->has_news = false;
    job->next_preview_ns =
        began + MAX(PREVIEW_DELAY_NS, (monotonic_ns() - began) * PREVIEW_COST_SHARE);
}

void job_merge(struct loader *loader, struct job *job, struct block *block)
{
    const struct draft *draft = &job->reader->draft;
    job->format->feed(job->reader, &block->text, block->prescan);
    if (block->prescan)
        job->format->free_prescan(block->prescan);
    block->prescan = NULL;
    job->problem = block->problem;
    job->has_news |= block->text.length > 0;
    job->cut_too_early =
        job->segments.count && (draft->times.from < job->cut || !draft_can_split(draft));

    bool stalled = block->state == STREAM_STALLED;
    bool affordable = stalled || draft->count + draft->edges.count <= MOST_SLICES_TO_PREVIEW;
    if (job->shows_previews && job->has_news && affordable && block->state != STREAM_ENDED &&
        !job->cut_too_early && !draft_is_empty(draft) && monotonic_ns() >= job->next_preview_ns)
        show_preview(loader, job, stalled);
}

void job_finish(struct loader *loader, struct job *job)
{
    struct reader *reader = job->reader;
    if (job->cut_too_early)
        return;
    job->format->finish(reader);
    job->cut_too_early = reader->draft.times.from < job->cut;
    if (job->cut_too_early)
        return;
    if (reader->refusal) {
        give_up(loader, job->entry, job->problem ? job->problem : reader->refusal, job->problem);
        return;
    }
    struct sealed last = seal(job, &reader->draft, &job->sealing_warnings);
    struct run_file file = file_so_far(job);
    add_unless_empty(&file, last);
    if (job->problem)
        warn(&file.warnings, NO_OFFSET, atom_text(job->problem));
    file.reason = job->problem ? job->problem : reader->loss;
    file.status = !file.segments.count ? FILE_SKIPPED : file.reason ? FILE_PARTIAL : FILE_READ;
    if (!file.segments.count && !file.reason)
        file.reason = atom_from("a trace with no events to show");
    publish(loader, job->entry, file);
}

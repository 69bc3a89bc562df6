/* The stages of one pass through a file. */
#include "loading.h"

#include <proftop/base/limits.h>
#include <proftop/base/stopwatch.h>

#include <string.h>

enum {
    GLANCE_SIZE = 4 << 10,
    HEAD_SIZE = 64 << 10,
    FEWEST_SLICES_TO_CUT = 4096,
    FEWEST_POINTS_TO_CUT = 32768,
    MOST_SLICES_TO_PREVIEW = 192 << 10, /* a preview is a copy, and stays until the file ends */
    PREVIEW_COST_SHARE = 10,
};

#define FIRST_PREVIEW_DELAY_NS (NS_PER_SECOND / 2)

/* A file that was read before keeps its summary. */
static void give_up(struct loader *loader, const struct job *job, atom reason, bool worth_a_warning)
{
    if (!job->is_reload) {
        publish_skipped(loader, job->entry, reason, worth_a_warning);
        return;
    }
    pthread_mutex_lock(&loader->lock);
    job->entry->cannot_reload = true;
    warn(&job->entry->file.warnings, NO_OFFSET,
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

static int archive_depth(const struct entry *entry)
{
    return entry->archive ? 1 + archive_depth(entry->archive) : 0;
}

/* A glance settles it for a binary file, such as a checkpoint. Text gets a longer look. */
static atom detect_format(const struct loader *loader, struct job *job, struct block *head)
{
    const char *path = atom_text(job->found.path);
    atom reason = NO_ATOM;
    for (size_t size = GLANCE_SIZE; !loader->cancel; size = HEAD_SIZE) {
        read_stream(job->stream, head, size);
        if (looks_like_archive(&head->text))
            return NO_ATOM;
        bool is_last_look = head->state == STREAM_ENDED || head->text.length == HEAD_SIZE;
        bool deserves_a_try =
            head->state == STREAM_ENDED ||
            (job->found.missed && (is_last_look || head->state == STREAM_STALLED));
        job->format =
            format_detect(&(struct file_head){&head->text, path, deserves_a_try}, &reason);
        bool is_binary = memchr(head->text.data, 0, head->text.length) && !job->found.missed &&
                         !name_suggests_a_format(path);
        if (job->format || is_last_look || is_binary)
            break;
    }
    return reason;
}

static void start_listing(struct loader *loader, struct job *job)
{
    if (archive_depth(job->entry) == DEEPEST_ARCHIVE) {
        give_up(
            loader, job,
            atom_printf("an archive inside %d others, which is past the limit", DEEPEST_ARCHIVE),
            true);
        return;
    }
    struct listing *listing = listing_create(
        archive_cursor_open(job->stream, &job->ring[0].text, &loader->cancel), job->source);
    job->stream = NULL;
    pthread_mutex_lock(&loader->lock);
    job->entry->listing = listing;
    pthread_mutex_unlock(&loader->lock);
}

bool job_open(struct loader *loader, struct job *job)
{
    struct block *head = &job->ring[0];
    struct error error;
    if (job->found.problem) {
        give_up(loader, job, job->found.problem, false);
        return false;
    }
    job->stream = source_open(job->source, &loader->cancel, &error);
    if (!job->stream) {
        give_up(loader, job, atom_from(error.message), true);
        return false;
    }
    job->may_park &= source_can_resume(job->source);
    atom reason = detect_format(loader, job, head);
    if (job->format) {
        job->reader = job->format->create(atom_text(job->found.path));
        job->reader->draft.step_name = loader->options.step_name;
        job->next_preview_ns = monotonic_ns() + FIRST_PREVIEW_DELAY_NS;
    } else if (looks_like_archive(&head->text)) {
        start_listing(loader, job);
    } else {
        give_up(loader, job, head->problem ? head->problem : reason,
                head->problem && !job->may_park);
    }
    return job->format;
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
    draft->has_spare_thread = job->has_spare_thread;
    if (job->format->describe)
        job->format->describe(job->reader, draft);
    return seal_within_budget(job, draft, warnings);
}

static void seal_for_good(struct job *job, struct draft *draft)
{
    vector_push(&job->segments, seal(job, draft, &job->sealing_warnings));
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

/* Seals for good what lies before the last quiet moment, so that later previews stay small. Many
 * tracers write a slice when it ends, so the cut keeps back by twice the longest so far. */
static bool try_to_cut(struct job *job, struct sealed preview)
{
    struct draft *draft = &job->reader->draft, earlier;
    if (job->cut_margin_ns >= TIME_LIMIT || job->is_surveying ||
        preview.detail->count < FEWEST_SLICES_TO_CUT || !draft_can_split(draft))
        return false;
    for (size_t op = 0; op < preview.segment->ops.count; op++)
        job->cut_margin_ns =
            MAX(job->cut_margin_ns, MIN(preview.segment->totals[op].max_ns, TIME_LIMIT / 4) * 2);
    int64_t time = detail_last_quiet_time(preview.detail,
                                          MAX(draft->times.to - job->cut_margin_ns, -TIME_LIMIT));
    if (time - draft->times.from <= span_length(draft->times) / 2)
        return false;
    draft_split(draft, time, &earlier);
    job->cut = time;
    seal_for_good(job, &earlier);
    return true;
}

/* Takes over `last`. */
static struct run_file file_so_far(const struct job *job, struct sealed last)
{
    struct run_file file = {
        .status = FILE_PENDING, .facts = job->reader->facts, .reason = job->reader->loss};
    vector_each (sealed, &job->segments)
        vector_push(&file.segments, sealed_retain(*sealed));
    const struct segment *segment = last.segment;
    if (span_is_empty(segment->extent) && span_is_empty(segment->series_extent) &&
        segment->restart_step == NO_RESTART)
        sealed_release(last);
    else
        vector_push(&file.segments, last);
    warnings_add_all(&file.warnings, &job->reader->warnings);
    warnings_add_all(&file.warnings, &job->sealing_warnings);
    note_oversize(job, &file);
    return file;
}

static void publish_with_notes(struct loader *loader, const struct job *job, struct run_file file)
{
    const struct buffer *notes = &job->reader->argument_notes;
    struct buffer *shared = &job->entry->argument_notes;
    pthread_mutex_lock(&loader->lock);
    if (notes->length > shared->length && !job->entry->is_gone)
        buffer_append(shared, notes->data + shared->length, notes->length - shared->length);
    pthread_mutex_unlock(&loader->lock);
    publish(loader, job->entry, file);
}

static void settle_status(struct run_file *file, const char *if_empty)
{
    file->status = !file->segments.count ? FILE_SKIPPED : file->reason ? FILE_PARTIAL : FILE_READ;
    if (!file->segments.count && !file->reason)
        file->reason = atom_from(if_empty);
}

static void show_preview(struct loader *loader, struct job *job, bool has_caught_up)
{
    struct draft *draft = &job->reader->draft, series;
    int64_t began = monotonic_ns();
    if (draft_series_size(draft) >= FEWEST_POINTS_TO_CUT) {
        draft_take_series(draft, &series);
        seal_for_good(job, &series);
    }
    struct sealed preview = seal_a_copy(job);
    if (has_caught_up && try_to_cut(job, preview)) {
        sealed_release(preview);
        began = monotonic_ns();
        preview = seal_a_copy(job);
    }
    struct run_file file = file_so_far(job, preview);
    file.is_growing = true;
    file.warnings.count = file.segments.count ? file.warnings.count : 0;
    if (job->drained)
        settle_status(&file, job->reader->refusal ? atom_text(job->reader->refusal)
                                                  : "it holds nothing to show yet");
    publish_with_notes(loader, job, file);
    job->has_news = false;
    job->was_previewed = true;
    job->next_preview_ns = began + MAX(job->drained ? 0 : FIRST_PREVIEW_DELAY_NS,
                                       (monotonic_ns() - began) * PREVIEW_COST_SHARE);
}

/* The file is then read again, with a wider margin. */
static bool check_cut(struct job *job)
{
    const struct draft *draft = &job->reader->draft;
    if (job->cut == -TIME_LIMIT || (draft->times.from >= job->cut && draft_can_split(draft)))
        return true;
    job->cut_margin_ns =
        draft_can_split(draft)
            ? 2 * MIN(MAX(span_length(draft->times), job->cut_margin_ns), TIME_LIMIT / 2)
            : TIME_LIMIT;
    job->cut_too_early = true;
    return false;
}

/* A large file shows its beginning as soon as a preview's worth of it is read. */
static bool preview_is_due(const struct loader *loader, const struct job *job, bool stalled)
{
    size_t count = job->reader->draft.count + job->reader->draft.edges.count;
    if (!loader->options.interactive || job->is_reload || job->was_parked ||
        job->replaces_another || !job->has_news)
        return false;
    if (!stalled && count > MOST_SLICES_TO_PREVIEW)
        return false;
    return monotonic_ns() >= job->next_preview_ns ||
           (!job->was_previewed && count > MOST_SLICES_TO_PREVIEW * 2 / 3 &&
            source_progress(job->source) < job->found.size / 3);
}

void job_merge(struct loader *loader, struct job *job, struct block *block)
{
    struct reader *reader = job->reader;
    job->format->feed(reader, &block->text, block->prescan);
    if (block->prescan)
        job->format->free_prescan(block->prescan);
    block->prescan = NULL;
    job->merged_bytes += block->text.length;
    job->problem = block->problem;
    job->has_news |= block->text.length > 0;
    if (!reader_check_limits(reader, false))
        return;
    vector_each (draft, &reader->closed)
        seal_for_good(job, draft);
    reader->closed.count = 0;
    keep_within_budget(loader, job);

    bool stalled = block->state == STREAM_STALLED;
    if (check_cut(job) && block->state != STREAM_ENDED && preview_is_due(loader, job, stalled))
        show_preview(loader, job, stalled);
}

bool job_finish(struct loader *loader, struct job *job)
{
    struct reader *reader = job->reader;
    if (job->cut_too_early)
        return true;
    if (reader->is_past_a_limit) {
        give_up(loader, job, reader->refusal, true);
        return true;
    }
    enum reader_place place = job->may_park ? job->format->place(reader) : AFTER_THE_END;
    if (job->may_park && (place != AFTER_THE_END || job->problem)) {
        job->is_at_rest = place == BETWEEN_RECORDS && !job->problem &&
                          !draft_has_timeline(&reader->draft) && draft_series_size(&reader->draft);
        show_preview(loader, job, true);
        return false;
    }
    job->format->finish(reader);
    if (!check_cut(job))
        return true;
    if (!reader_check_limits(reader, true)) {
        give_up(loader, job, reader->refusal, true);
        return true;
    }
    if (reader->refusal) {
        give_up(loader, job, job->problem ? job->problem : reader->refusal,
                job->problem || !job->format->is_often_mistaken);
        return true;
    }
    vector_each (draft, &reader->closed)
        seal_for_good(job, draft);
    struct run_file file = file_so_far(job, seal(job, &reader->draft, &job->sealing_warnings));
    if (job->problem)
        warn(&file.warnings, NO_OFFSET, atom_text(file.reason = job->problem));
    settle_status(&file, "it holds nothing to show");
    publish_with_notes(loader, job, file);
    return true;
}

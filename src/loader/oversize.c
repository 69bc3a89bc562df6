/* A file whose slices pass the budget is only surveyed for its extent and steps. Once a window is
 * chosen it is read again, and what lies near that window is kept. */
#include "loading.h"

#include <proftop/base/units.h>

void keep_within_budget(const struct loader *loader, struct job *job)
{
    struct draft *draft = &job->reader->draft;
    uint64_t most = loader->options.most_per_file, bytes = draft_sealed_bytes(draft);

    if (bytes <= most || bytes <= 2 * job->thinned_bytes)
        return;
    if (!span_is_empty(job->clip))
        draft_thin(draft, job->clip);
    if (draft_sealed_bytes(draft) > most / 4 * 3 || job->is_surveying) {
        job->is_surveying = true;
        draft_thin(draft, NO_SPAN);
    }
    job->thinned_bytes = job->is_surveying ? draft_sealed_bytes(draft) : 0;
}

struct sealed seal_within_budget(const struct job *job, struct draft *draft, warning_list *warnings)
{
    if (!job->is_surveying && span_is_empty(job->clip))
        return segment_seal(draft, warnings);
    draft_thin(draft, job->is_surveying ? NO_SPAN : job->clip);
    struct span whole = draft->times;
    warning_list of_thinning = {0}; /* such as launches whose kernels lie outside */
    struct sealed sealed = segment_seal(draft, &of_thinning);
    vector_free(&of_thinning);
    /* Times count from the start of the whole file, whatever part is loaded. */
    whole = sealed.segment->extent = span_hull(sealed.segment->extent, whole);
    sealed.segment->recorded = job->is_surveying ? whole : span_clip(whole, job->clip);
    if (!job->is_surveying)
        return sealed;
    struct sealed stub = segment_stub(sealed.segment);
    sealed_release(sealed);
    return stub;
}

void note_oversize(const struct job *job, struct run_file *file)
{
    file->is_oversize = job->is_surveying;
    file->is_clipped = !job->is_surveying && !span_is_empty(job->clip);
    if (file->is_oversize)
        file->reason = atom_from(
            span_is_empty(job->clip)
                ? "it does not fit the memory limit: choose a window, or raise --max-memory"
                : "that window of it does not fit the memory limit: choose a shorter one, or raise "
                  "--max-memory");
    else if (file->is_clipped)
        file->reason =
            atom_from("to fit the memory limit, only the window's surroundings are loaded");
    if (file->is_oversize || file->is_clipped)
        warn(&file->warnings, NO_OFFSET, atom_text(file->reason));
}

/* A launch and its kernel may lie on either side of the window's edge, but not a step apart. */
static int64_t margin_for(const struct segment *segment)
{
    int64_t all_ns = 0, count = (int64_t)segment->steps.count;
    vector_each (step, &segment->steps)
        all_ns = add_durations(all_ns, span_length(step->span));
    return count ? MIN(all_ns / count, TIME_LIMIT / 4) : NS_PER_SECOND / 4;
}

bool loader_clip(struct loader *loader, const struct run *run, struct span window)
{
    bool reads_again = false;
    pthread_mutex_lock(&loader->lock);
    vector_each (part, &run->parts) {
        const struct run_file *file = &run->files.items[part->file];
        struct entry *entry = loader->entries.items[file->id];
        struct span own = span_clip(span_shift(window, -part->offset), part->segment->extent);
        bool is_loaded =
            file->is_clipped && entry->clip.from <= own.from && own.to <= entry->clip.to;
        if (!(file->is_oversize || file->is_clipped) || span_is_empty(own) || is_loaded ||
            entry->is_gone || entry->queued || (entry->job && !entry->job->is_parked) ||
            !source_can_reread(entry->source))
            continue;
        if (entry->job)
            job_destroy(loader, entry->job);
        int64_t margin = margin_for(part->segment);
        entry->job = NULL;
        entry->clip = (struct span){own.from - margin, own.to + margin};
        entry->need = NEED_TO_COUNT;
        entry->awaits_clip = reads_again = true;
        enqueue(loader, entry);
    }
    pthread_mutex_unlock(&loader->lock);
    return reads_again;
}

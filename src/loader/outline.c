#include "outline.h"

enum { MOST_BATCHES = 4096 };

#define MARGIN_WITHOUT_STEPS_NS (NS_PER_SECOND / 4)

static struct launch_batch *batch_numbered(struct launch_lags *lags, int64_t number)
{
    return keyed_item(&lags->batches, &lags->index, (struct map_key){.a = (uint64_t)number},
                      (struct launch_batch){number, NO_SPAN, NO_SPAN});
}

/* Profilers count their launches, so neighbouring ids are close in time. */
static void join_neighbours(struct launch_lags *lags)
{
    struct launch_lags joined = {.id_shift = lags->id_shift + 1};
    vector_each (batch, &lags->batches) {
        struct launch_batch *both = batch_numbered(&joined, batch->number >> 1);
        both->launches = span_hull(both->launches, batch->launches);
        both->work = span_hull(both->work, batch->work);
    }
    launch_lags_free(lags);
    *lags = joined;
}

static struct launch_batch *batch_of_id(struct launch_lags *lags, int64_t id)
{
    while (lags->batches.count >= MOST_BATCHES)
        join_neighbours(lags);
    return batch_numbered(lags, id >> lags->id_shift);
}

/* Never empty, so that a slice of no length has a place too. */
static struct span span_in_draft(const struct draft *draft, uint32_t slice)
{
    return (struct span){draft->start[slice], MAX(draft->end[slice], draft->start[slice] + 1)};
}

void launch_lags_note(struct launch_lags *lags, const struct draft *draft)
{
    vector_each (launch, &draft->launches) {
        struct launch_batch *batch = batch_of_id(lags, launch->id);
        batch->launches = span_hull(batch->launches, span_in_draft(draft, launch->slice));
    }
    vector_each (work, &draft->launched) {
        struct launch_batch *batch = batch_of_id(lags, work->id);
        batch->work = span_hull(batch->work, span_in_draft(draft, work->slice));
    }
}

void launch_lags_free(struct launch_lags *lags)
{
    vector_free(&lags->batches);
    map_free(&lags->index);
}

struct outline outline_of(const struct run_file *file, const struct launch_lags *lags)
{
    struct outline outline = {.stated_lag_ns = file->facts.stated_lag_ns};
    vector_each (sealed, &file->segments)
        vector_each (step, &sealed->segment->steps)
            vector_push(&outline.steps, step->span);
    vector_each (batch, &lags->batches)
        if (!span_is_empty(batch->launches) && !span_is_empty(batch->work))
            vector_push(&outline.batches, *batch);
    return outline;
}

static struct span widened(struct span span, int64_t margin_ns)
{
    margin_ns = MIN(margin_ns, TIME_LIMIT);
    return (struct span){MAX(span.from - margin_ns, -TIME_LIMIT),
                         MIN(span.to + margin_ns, TIME_LIMIT)};
}

static int64_t mean_step_ns(const struct outline *outline)
{
    int64_t all_ns = 0;
    vector_each (step, &outline->steps)
        all_ns = add_durations(all_ns, span_length(*step));
    return all_ns / (int64_t)outline->steps.count;
}

/* Of the work that was launched in the span or ran in it. */
static int64_t longest_lag_ns(const struct outline *outline, struct span span)
{
    int64_t longest_ns = outline->stated_lag_ns;
    vector_each (batch, &outline->batches) {
        if (!span_overlaps(span, batch->launches) && !span_overlaps(span, batch->work))
            continue;
        longest_ns = MAX(longest_ns, batch->work.from - batch->launches.from);
        longest_ns = MAX(longest_ns, batch->work.to - batch->launches.to);
    }
    return longest_ns;
}

struct clip outline_clip_for(const struct outline *outline, struct span window)
{
    int64_t margin_ns = outline->steps.count ? mean_step_ns(outline) : MARGIN_WITHOUT_STEPS_NS;
    struct span exact = widened(window, margin_ns);
    vector_each (step, &outline->steps)
        if (span_overlaps(*step, window))
            exact = span_hull(exact, *step);
    struct clip clip = {widened(exact, longest_lag_ns(outline, exact)), exact};
    vector_each (step, &outline->steps)
        clip.earlier_steps += step->to < clip.kept.from;
    return clip;
}

void outline_free(struct outline *outline)
{
    vector_free(&outline->steps);
    vector_free(&outline->batches);
}

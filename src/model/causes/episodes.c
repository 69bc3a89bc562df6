/* Slices that by themselves say what their time goes to, such as a wait for a batch. */
#include "inquiry.h"

#include <proftop/base/sort.h>

/* More than this are open at once only in a damaged or contrived trace. */
enum { MOST_OPEN = 64 };

static bool starts_before(const struct episode *a, const struct episode *b, const void *context)
{
    (void)context;
    return a->span.from < b->span.from;
}

DEFINE_SORT(sort_by_start, struct episode, starts_before)

void add_episode(struct inquiry *inquiry, enum episode_kind kind, uint32_t slice, uint32_t thread)
{
    struct span span = slice_span(inquiry->detail, slice);
    if (!span_is_empty(span))
        vector_push(&inquiry->episodes, (struct episode){span, slice, thread, kind});
}

void sort_episodes(struct inquiry *inquiry)
{
    sort_by_start(inquiry->episodes.items, inquiry->episodes.count, NULL);
    vector_each (episode, &inquiry->episodes)
        if (episode->kind == EPISODE_SYNC && episode->thread != NO_INDEX)
            vector_push(&inquiry->threads.items[episode->thread].syncs, episode->slice);
}

static void close_episode(struct episode_cursor *cursor, const struct episode *episode)
{
    const struct episode **last =
        episode->kind == EPISODE_SYNC ? &cursor->last_sync : &cursor->last_other;
    if (!*last || episode->span.to > (*last)->span.to)
        *last = episode;
}

int64_t advance_episodes(const struct inquiry *inquiry, struct episode_cursor *cursor, int64_t time)
{
    int64_t until = TIME_LIMIT;
    size_t kept = 0;
    vector_each (open, &cursor->open) {
        if ((*open)->span.to > time)
            cursor->open.items[kept++] = *open;
        else
            close_episode(cursor, *open);
    }
    cursor->open.count = kept;
    for (; cursor->next < inquiry->episodes.count; cursor->next++) {
        const struct episode *episode = &inquiry->episodes.items[cursor->next];
        if (episode->span.from > time) {
            until = episode->span.from;
            break;
        }
        if (episode->span.to <= time)
            close_episode(cursor, episode);
        else if (cursor->open.count < MOST_OPEN)
            vector_push(&cursor->open, episode);
    }
    vector_each (open, &cursor->open)
        until = MIN(until, (*open)->span.to);
    return until;
}

bool episode_concerns(const struct inquiry *inquiry, const struct episode *episode, uint32_t thread)
{
    return episode->thread == NO_INDEX || episode->thread == thread ||
           inquiry->threads.items[episode->thread].leads;
}

void find_host_stretches(struct inquiry *inquiry)
{
    static const enum step_part parts[NO_EPISODE] = {
        [EPISODE_PROFILER] = LEFT_OUT,        [EPISODE_INPUT] = HOST_INPUT,
        [EPISODE_COMPILING] = HOST_COMPILING, [EPISODE_BACKWARD] = HOST_BACKWARD,
        [EPISODE_FORWARD] = HOST_FORWARD,     [EPISODE_OPTIMIZER] = HOST_OPTIMIZER};
    struct episode_cursor cursor = {0};
    for (int64_t time = -TIME_LIMIT, until; time < TIME_LIMIT; time = until) {
        until = advance_episodes(inquiry, &cursor, time);
        const struct episode *first = NULL;
        vector_each (open, &cursor.open)
            if (episode_concerns(inquiry, *open, inquiry->lead) &&
                (!first || (*open)->kind < first->kind))
                first = *open;
        if (!first)
            continue;
        uint32_t op = first->kind == EPISODE_INPUT ? inquiry->detail->op[first->slice] : NO_INDEX;
        add_stretch(inquiry, (struct stretch){{time, until}, parts[first->kind], op, NO_INDEX});
    }
    vector_free(&cursor.open);
}

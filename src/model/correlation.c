/* Which host call started which device work, and which work had to wait for which, by their ids. */
#include "sealing.h"

#include <proftop/base/sort.h>

static bool id_before(const struct correlation *a, const struct correlation *b, const void *context)
{
    const struct draft *draft = context;
    return a->id != b->id ? a->id < b->id : draft->start[a->slice] < draft->start[b->slice];
}

static bool track_before(const struct correlation *a, const struct correlation *b,
                         const void *context)
{
    const struct draft *draft = context;
    return draft->track[a->slice] < draft->track[b->slice];
}

DEFINE_SORT(sort_by_id, struct correlation, id_before)
DEFINE_SORT(sort_by_track, struct correlation, track_before)

static int64_t process_of(const struct draft *draft, uint32_t slice)
{
    return draft->tracks.items[draft->track[slice]].process;
}

static bool is_device_work(const struct draft *draft, uint32_t slice)
{
    return draft->ops.items[draft->op[slice]].side == SIDE_DEVICE;
}

/* Every process counts its own ids. Traces are joined end to end, so the right process is the one
 * whose call lies nearest in the file. */
static uint32_t nearest_of_other_processes(const struct draft *draft, size_t latest, uint32_t work)
{
    enum { MOST_LOOKED_AT = 64 };
    const struct correlation *launches = draft->launches.items;
    uint32_t best = launches[latest].slice;
    for (size_t i = latest;
         i-- > 0 && launches[i].id == launches[latest].id && latest - i < MOST_LOOKED_AT;) {
        uint32_t other = launches[i].slice;
        if (process_of(draft, other) != process_of(draft, best) &&
            llabs((int64_t)other - work) < llabs((int64_t)best - work))
            best = other;
    }
    return best;
}

/* Ids repeat in joined traces, so work goes to the latest launch that does not start after it. */
static void link_launches(const struct draft *draft, link_list *links)
{
    const struct correlation *launches = draft->launches.items;
    size_t count = draft->launches.count, at = 0;
    vector_reserve(links, draft->launched.count);
    vector_each (work, &draft->launched) {
        while (at < count && launches[at].id < work->id)
            at++;
        while (at + 1 < count && !id_before(work, &launches[at + 1], draft))
            at++;
        if (at < count && launches[at].id == work->id)
            vector_push(links, (struct link){
                                   nearest_of_other_processes(draft, at, work->slice), work->slice,
                                   is_device_work(draft, work->slice) ? LINK_LAUNCH : LINK_FLOW});
    }
}

/* The earliest start of work with a known launch: per track, and after them of all. */
static int64_t *first_linked_starts(const struct draft *draft, const link_list *links)
{
    size_t count = draft->tracks.count;
    int64_t *first = allocate(count + 1, sizeof *first);
    for (size_t track = 0; track <= count; track++)
        first[track] = TIME_LIMIT;
    vector_each (link, links) {
        int64_t start = draft->start[link->to];
        if (link->kind != LINK_LAUNCH)
            continue;
        first[draft->track[link->to]] = MIN(first[draft->track[link->to]], start);
        first[count] = MIN(first[count], start);
    }
    return first;
}

/* Such work has no launch, and runs ahead of all that its stream is known to be given. An id among
 * those of the calls shows that its launch was only not recorded. Without a lower id than any
 * call's, it has to start before all known work. */
static void find_early_work(const struct draft *draft, const link_list *links, slice_list *early)
{
    enum { NO_ID, EARLIER_ID, ID_OF_THE_CAPTURE };
    int64_t first_id = draft->launches.items[0].id, last_id = vector_last(&draft->launches)->id;
    int64_t *first_linked = first_linked_starts(draft, links),
            first_of_all = first_linked[draft->tracks.count];
    uint8_t *ids = allocate_zeroed(draft->count, 1);
    vector_each (work, &draft->launched) {
        if (work->id >= first_id && work->id <= last_id)
            ids[work->slice] = ID_OF_THE_CAPTURE;
        else if (work->id > 0 && work->id < first_id)
            ids[work->slice] = EARLIER_ID;
    }
    for (uint32_t slice = 0; first_of_all < TIME_LIMIT && slice < draft->count; slice++) {
        if (draft->tracks.items[draft->track[slice]].kind != TRACK_STREAM ||
            ids[slice] == ID_OF_THE_CAPTURE)
            continue;
        int64_t limit = ids[slice] == EARLIER_ID ? first_linked[draft->track[slice]] : first_of_all;
        if (draft->start[slice] <= limit && is_device_work(draft, slice))
            vector_push(early, slice);
    }
    free(ids);
    free(first_linked);
}

/* The last work that a stream was given before call `id`, or with `after` the first one since. */
static uint32_t work_next_to(const struct draft *draft, uint32_t stream, int64_t id, bool after)
{
    const struct correlation *works = draft->launched.items;
    size_t count = draft->launched.count;
    size_t at = FIRST_INDEX_WHERE(i, count,
                                  draft->track[works[i].slice] != stream
                                      ? draft->track[works[i].slice] > stream
                                      : works[i].id > id);
    at -= !after;
    return at < count && draft->track[works[at].slice] == stream ? works[at].slice : NO_INDEX;
}

static void add_wait_link(link_list *links, uint32_t from, uint32_t to)
{
    if (from != NO_INDEX && to != NO_INDEX)
        vector_push(links, (struct link){from, to, LINK_WAIT});
}

/* A mark that lies beside no stream is the host's own wait. */
static void link_waits(struct draft *draft, link_list *links)
{
    struct map streams = {0};
    for (uint32_t index = 0; index < draft->tracks.count; index++) {
        const struct track *track = &draft->tracks.items[index];
        if (track->kind == TRACK_STREAM)
            map_put(&streams,
                    (struct map_key){(uint64_t)track->process, (uint64_t)track->thread, 0}, index);
    }
    sort_by_track(draft->launched.items, draft->launched.count, draft);
    vector_each (wait, &draft->waits) {
        const struct track *beside = &draft->tracks.items[draft->track[wait->slice]];
        struct map_key key = {(uint64_t)beside->process, (uint64_t)beside->thread, 0};
        uint32_t waiting_stream = map_get(&streams, key);
        key.b = (uint64_t)wait->awaited_stream;
        uint32_t awaited = work_next_to(draft, map_get(&streams, key), wait->record_id, false);
        uint32_t waiter = work_next_to(draft, waiting_stream, wait->id, true);
        add_wait_link(links, awaited, waiting_stream == NO_INDEX ? wait->slice : waiter);
        add_wait_link(links, wait->slice, waiter);
    }
    map_free(&streams);
}

void match_launches(struct draft *draft, link_list *links, slice_list *early)
{
    sort_by_id(draft->launches.items, draft->launches.count, draft);
    sort_by_id(draft->launched.items, draft->launched.count, draft);
    link_launches(draft, links);
    if (draft->launches.count && draft->launched.count)
        find_early_work(draft, links, early);
    if (draft->waits.count)
        link_waits(draft, links);
    vector_free(&draft->launches);
    vector_free(&draft->launched);
    vector_free(&draft->waits);
}

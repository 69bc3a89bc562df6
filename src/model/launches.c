/* How much device time each host slice owns. */
#include "sealing.h"

#include <proftop/base/sort.h>

struct launch {
    int64_t process, time;
    int64_t device_ns; /* once sorted, the running sum up to and including this one */
};

typedef VECTOR(struct launch) launch_list;

static bool launch_before(const struct launch *a, const struct launch *b, const void *context)
{
    (void)context;
    return a->process != b->process ? a->process < b->process : a->time < b->time;
}

DEFINE_SORT(sort_launches, struct launch, launch_before)

static int64_t process_of(const struct draft *draft, const struct detail *detail, uint32_t slice)
{
    size_t low = 0, high = draft->tracks.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (detail->lane_starts.items[draft->tracks.items[middle].first_lane] <= slice)
            low = middle;
        else
            high = middle;
    }
    return draft->tracks.items[low].process;
}

static int64_t launched_before(const launch_list *launches, int64_t process, int64_t time)
{
    struct launch limit = {process, time, 0};
    size_t low = 0, high = launches->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (launch_before(&launches->items[middle], &limit, NULL))
            low = middle + 1;
        else
            high = middle;
    }
    return low ? launches->items[low - 1].device_ns : 0;
}

static void credit_whole_process(const struct draft *draft, struct detail *detail,
                                 launch_list *launches)
{
    sort_launches(launches->items, launches->count, NULL);
    int64_t sum = 0;
    vector_each (launch, launches)
        launch->device_ns = sum = add_durations(sum, launch->device_ns);
    for (uint32_t slice = 0; slice < detail->count; slice++) {
        if (op_has(&draft->ops.items[detail->op[slice]], OWNS_ALL_LAUNCHES)) {
            int64_t process = process_of(draft, detail, slice);
            detail->device_ns[slice] = launched_before(launches, process, detail->end[slice]) -
                                       launched_before(launches, process, detail->start[slice]);
        }
    }
}

/* A child lies in a later lane than its parent. A merged slice's children skip it. */
static void credit_ancestors(struct detail *detail)
{
    int64_t *times = detail->device_ns;
    for (size_t slice = detail->count; slice-- > 0;) {
        uint32_t parent = detail->parent[slice];
        if (parent != NO_INDEX)
            times[parent] = add_durations(times[parent], times[slice]);
    }
    for (size_t slice = 0; slice < detail->count; slice++)
        if (detail->where[slice] & WHERE_MERGED)
            times[slice] = times[detail->parent[slice]];
}

void attribute_launches(const struct draft *draft, struct detail *detail)
{
    int64_t *times = detail->device_ns = allocate_zeroed(detail->count, sizeof *times);
    launch_list launches = {0};
    vector_reserve(&launches, detail->links.count);
    for (size_t i = 0; i < detail->links.count; i++) {
        const struct link *link = &detail->links.items[detail->links_by_source[i]];
        if (link->kind != LINK_LAUNCH)
            continue;
        int64_t length = span_length(slice_span(detail, link->to));
        times[link->from] = add_durations(times[link->from], length);
        vector_push(&launches, (struct launch){process_of(draft, detail, link->from),
                                               detail->start[link->from], length});
    }
    if (launches.count) {
        credit_ancestors(detail);
        credit_whole_process(draft, detail, &launches);
    }
    vector_free(&launches);
    vector_each (given, &draft->device_times)
        times[given->slice] = given->amount;
}

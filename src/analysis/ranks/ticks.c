/* Who is late in a Horovod timeline, which has a tick for each rank that joins a negotiation. */
#include "matching.h"

#include <proftop/base/sort.h>

#include <inttypes.h>

enum { FEWEST_NEGOTIATIONS = 16, FEWEST_OCCASIONS = 3, CLEAR_SHARE = 70 };

static void add_ticks(struct rank_report *report, struct map *members, const struct tile *tile,
                      struct span window)
{
    enum { COLUMNS = 48 };
    vector_each (arrival, &tile->segment->arrivals) {
        struct span wait = span_shift(arrival->wait, tile->offset);
        if (!span_holds(window, wait.to))
            continue;
        while (report->columns.count < COLUMNS)
            vector_push(&report->columns, NO_STEP);
        struct member *member = keyed_item(
            &report->members, members, ((struct map_key){NO_INDEX, (uint64_t)arrival->rank, 0}),
            (struct member){NO_INDEX, arrival->rank,
                            .label = atom_printf("rank %" PRId64, arrival->rank)});
        add_delay(report, member, (uint32_t)span_column_at(window, wait.to, COLUMNS),
                  span_length(wait));
        if (span_length(wait) > span_length(member->evidence))
            member->evidence = wait;
        report->by_ticks = true;
        report->matched++;
    }
}

void gather_ticks(struct rank_report *report, const struct run *run, struct span window)
{
    struct map members = {0};
    vector_each (tile, &run->tiles)
        add_ticks(report, &members, tile, window);
    map_free(&members);
}

static bool starts_before(const struct span *a, const struct span *b, const void *context)
{
    (void)context;
    return a->from < b->from;
}

DEFINE_SORT(sort_waits, struct span, starts_before)

/* One late arrival holds up the negotiations of many tensors at once. */
static size_t separate_waits(const struct run *run, struct span window, int64_t rank)
{
    VECTOR(struct span) waits = {0};
    vector_each (tile, &run->tiles)
        vector_each (arrival, &tile->segment->arrivals)
            if (arrival->rank == rank && span_holds(window, arrival->wait.to + tile->offset))
                vector_push(&waits, span_shift(arrival->wait, tile->offset));
    sort_waits(waits.items, waits.count, NULL);
    size_t count = 0;
    int64_t end = INT64_MIN;
    vector_each (wait, &waits) {
        count += wait->from >= end;
        end = MAX(end, wait->to);
    }
    vector_free(&waits);
    return count;
}

atom judge_ticks(struct rank_report *report, const struct run *run, struct span window)
{
    struct member *worst = report->members.items;
    if (report->matched < FEWEST_NEGOTIATIONS)
        return atom_printf(
            "Cannot tell: only %" PRIu64
            " negotiations have rank ticks. Record more steps, with HOROVOD_CACHE_CAPACITY=0.",
            report->matched);
    worst->cost_ns = worst->delay_ns / (int64_t)report->matched;
    if (100 * worst->times_last < CLEAR_SHARE * report->matched ||
        worst->cost_ns < USUAL_END_SPREAD_NS)
        return atom_from("No rank is steadily late.");
    size_t occasions = separate_waits(run, window, worst->rank);
    if (occasions < FEWEST_OCCASIONS)
        return atom_printf("Cannot tell: %s is last in %" PRIu64 " negotiations, but on only %s.",
                           atom_text(worst->label), worst->times_last,
                           format_count_of(occasions, "occasion").text);
    worst->is_straggler = true;
    worst->slow_part = STEP_PARTS;
    worst->accusation =
        atom_printf("%s is last in %" PRIu64 " of %" PRIu64 " negotiations, by %s on average",
                    atom_text(worst->label), worst->times_last, report->matched,
                    format_duration(worst->cost_ns).text);
    return NO_ATOM;
}

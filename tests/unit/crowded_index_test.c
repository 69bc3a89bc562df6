/* The indexes against plain scans, on times so crowded that ties and touching ends are common. */
#include "../support/notation.h"

#include <proftop/model/lane.h>
#include <proftop/model/op_index.h>

enum { SEEDS = 8, WINDOWS = 120, LENGTH = 400, OPS = 3 };

/* It may be empty, and may reach past both ends. */
static struct span random_window(struct random *random)
{
    int64_t from = random_between(random, -5, LENGTH);
    return (struct span){from,
                         from + random_between(random, 0, random_chance(random, 2) ? 9 : LENGTH)};
}

static unsigned mask_in(const uint8_t *masks, int64_t time)
{
    return time >= 0 && time < LENGTH ? masks[time] : 0;
}

static struct activity random_activity(struct random *random, uint8_t *masks)
{
    struct activity_draft draft = {0};
    for (int i = 0; i < 160; i++) {
        enum work work = (enum work)random_below(random, random_chance(random, 2) ? 2 : WORK_KINDS);
        int64_t from = random_between(random, 0, LENGTH - 5);
        struct span span = {from, from + random_between(random, 0, 4)};
        activity_draft_add(&draft, work, span);
        for (int64_t time = span.from; time < span.to; time++)
            masks[time] |= 1 << work;
    }
    return activity_seal(&draft, NO_ATOM);
}

static void check_busy_time(const struct activity *activity, const uint8_t *masks,
                            struct span window)
{
    struct busy_time wanted = {1, {2, 3, 4, 5, 6}, 7}, got = wanted;
    for (int64_t time = window.from; time < window.to; time++) {
        unsigned mask = mask_in(masks, time);
        wanted.busy_ns += mask != 0;
        wanted.overlap_ns += mask >> WORK_COMPUTE & mask >> WORK_COMMUNICATION & 1;
        for (int work = 0; work < WORK_KINDS; work++)
            wanted.work_ns[work] += mask >> work & 1;
    }
    activity_add_busy_time(activity, window, &got);
    assert_memory_equal(&got, &wanted, sizeof got);
}

static struct span plain_next_gap(const uint8_t *masks, struct span window, struct span previous)
{
    struct span best = {0};
    for (int64_t from = window.from, to; from < window.to; from = to + 1) {
        for (to = from; to < window.to && !mask_in(masks, to);)
            to++;
        struct span gap = {from, to};
        if (to - from > span_length(best) &&
            (span_is_empty(previous) || gap_ranks_before(previous, gap)))
            best = gap;
    }
    return best;
}

TEST(each_figure_and_gap_of_a_crowded_activity_equals_a_plain_scan)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        uint8_t masks[LENGTH] = {0};
        struct activity activity = random_activity(&random, masks);
        for (int i = 0; i < WINDOWS; i++) {
            struct span window = random_window(&random), gap = {0};
            check_busy_time(&activity, masks, window);
            for (int rank = 0; rank < 4; rank++) {
                struct span wanted = plain_next_gap(masks, window, gap);
                gap = activity_next_gap(&activity, window, gap);
                assert_true(span_equals(gap, wanted));
            }
        }
        activity_free(&activity);
    }
}

/* Two threads of short slices, some with a child. The op index has small buckets. */
static const struct detail *crowded_detail(struct random *random)
{
    struct notation *notation = notation_of("T1: op@0-0 op2@0-0 same@0-0 T2:");
    struct draft *draft = &notation->draft;
    for (uint32_t track = 0; track < 2; track++) {
        for (int64_t time = 1; time < LENGTH; time += random_between(random, 0, 1)) {
            struct span span = {time, time + random_between(random, 0, 7)};
            for (size_t left = 1 + random_below(random, 2); left > 0; left--) {
                draft_add_slice(draft, track, (uint32_t)random_below(random, OPS), span,
                                draft->count + 1);
                time = MAX(time, span.to);
                span.from = random_between(random, span.from, span.to);
            }
        }
    }
    seal_notation(notation);
    free(notation->detail->op_index.bounds);
    free(notation->detail->op_index.tree);
    op_index_build(notation->detail, OPS, (size_t)random_between(random, 3, 70));
    return notation->detail;
}

static int64_t time_in(const struct detail *detail, uint32_t slice, struct span window)
{
    return span_length(span_clip(slice_span(detail, slice), window));
}

static bool is_in(const struct detail *detail, uint32_t slice, struct span window)
{
    return time_in(detail, slice, window) || span_holds(window, detail->start[slice]);
}

static bool counts(const struct detail *detail, uint32_t slice)
{
    return !(detail->where[slice] & WHERE_MERGED);
}

TEST(the_earliest_of_equal_slices_dominates_a_crowded_lane)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        const struct detail *detail = crowded_detail(&random);
        for (int i = 0; i < 4 * WINDOWS; i++) {
            struct span window = random_window(&random);
            uint32_t lane = (uint32_t)random_below(&random, detail_lane_count(detail));
            struct slice_range all = lane_slices(detail, lane);
            struct occupancy wanted = {0, NO_INDEX}, got = lane_occupancy(detail, lane, window);
            for (uint32_t slice = all.first; slice < all.end; slice++) {
                int64_t ns = time_in(detail, slice, window);
                wanted.busy_ns += ns;
                if (is_in(detail, slice, window) &&
                    (wanted.dominant == NO_INDEX || ns > time_in(detail, wanted.dominant, window)))
                    wanted.dominant = slice;
            }
            assert_int_equal(got.busy_ns, wanted.busy_ns);
            assert_int_equal(got.dominant, wanted.dominant);
        }
    }
}

TEST(the_sums_of_crowded_ops_equal_a_plain_scan)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        const struct detail *detail = crowded_detail(&random);
        for (int i = 0; i < WINDOWS; i++) {
            struct span window = i ? random_window(&random) : (struct span){INT64_MIN, INT64_MAX};
            struct op_sums wanted[OPS] = {0}, got[OPS] = {0};
            for (uint32_t slice = 0; slice < detail->count; slice++) {
                if (!is_in(detail, slice, window) || !counts(detail, slice))
                    continue;
                int64_t ns = time_in(detail, slice, window),
                        whole = span_length(slice_span(detail, slice));
                op_sums_add(&wanted[detail->op[slice]],
                            &(struct op_sums){1, ns, 0, whole, whole, whole});
                if (detail->parent[slice] != NO_INDEX)
                    wanted[detail->op[detail->parent[slice]]].children_ns += ns;
            }
            op_index_sum(detail, window, got);
            assert_memory_equal(got, wanted, sizeof got);
        }
    }
}

static const bool wanted_ops[OPS] = {false, false, true};

static bool is_wanted(const struct detail *detail, uint32_t slice)
{
    return wanted_ops[detail->op[slice]] && counts(detail, slice);
}

static void check_search(const struct detail *detail, int direction)
{
    size_t left = 0;
    for (uint32_t slice = 0; slice < detail->count; slice++)
        left += is_wanted(detail, slice);
    struct slice_position at = {-direction * 2 * LENGTH, 0};
    for (; left > 0; left--) {
        uint32_t slice = op_index_find(detail, wanted_ops, at, direction);
        assert_true(slice != NO_INDEX && is_wanted(detail, slice));
        int64_t later = detail->start[slice] - at.time;
        assert_true((later ? later : slice - at.slice) * direction > 0);
        at = (struct slice_position){detail->start[slice], slice};
    }
    assert_int_equal(op_index_find(detail, wanted_ops, at, direction), NO_INDEX);
}

TEST(a_search_of_crowded_ops_meets_each_once_and_finds_the_longest)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        const struct detail *detail = crowded_detail(&random);
        check_search(detail, 1);
        check_search(detail, -1);
        for (int i = 0; i < WINDOWS; i++) {
            struct span window = random_window(&random);
            int64_t longest = -1;
            for (uint32_t slice = 0; slice < detail->count; slice++)
                if (is_wanted(detail, slice) && is_in(detail, slice, window))
                    longest = MAX(longest, span_length(slice_span(detail, slice)));
            uint32_t found = op_index_find_longest(detail, wanted_ops, window);
            assert_int_equal(found == NO_INDEX ? -1 : span_length(slice_span(detail, found)),
                             longest);
            assert_true(found == NO_INDEX ||
                        (is_wanted(detail, found) && is_in(detail, found, window)));
        }
    }
}

static int64_t score_of(const void *scores, size_t index)
{
    return ((const int64_t *)scores)[index];
}

TEST(the_peak_of_every_range_is_its_earliest_highest_item)
{
    int64_t scores[150];
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(scores); i++)
        scores[i] = random_between(&random, 0, 60);
    struct peak_index index;
    peak_index_build(&index, score_of, scores, COUNT_OF(scores));
    for (size_t first = 0; first < COUNT_OF(scores); first++) {
        for (size_t last = first, best = first; last < COUNT_OF(scores); last++) {
            best = scores[last] > scores[best] ? last : best;
            assert_int_equal(peak_index_find(&index, scores, first, last + 1), best);
        }
    }
    peak_index_free(&index);
}

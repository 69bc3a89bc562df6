/* Half-open intervals of integer nanoseconds. */
#pragma once

#include <proftop/base/memory.h>

#include <stdbool.h>
#include <stdint.h>

/* Every time lies within this of zero, so the sum or difference of any two fits in 64 bits. */
#define TIME_LIMIT INT64_C(4500000000000000000)
#define NS_PER_SECOND INT64_C(1000000000)

struct span {
    int64_t from, to;
};

/* The identity of span_hull. */
#define NO_SPAN ((struct span){TIME_LIMIT, -TIME_LIMIT})

static inline bool time_is_valid(int64_t time)
{
    return time > -TIME_LIMIT && time < TIME_LIMIT;
}

static inline int64_t span_length(struct span span)
{
    return span.to > span.from ? span.to - span.from : 0;
}

static inline bool span_is_empty(struct span span)
{
    return span.to <= span.from;
}

static inline bool span_equals(struct span a, struct span b)
{
    return a.from == b.from && a.to == b.to;
}

static inline struct span span_clip(struct span a, struct span b)
{
    return (struct span){MAX(a.from, b.from), MIN(a.to, b.to)};
}

static inline struct span span_hull(struct span a, struct span b)
{
    return (struct span){MIN(a.from, b.from), MAX(a.to, b.to)};
}

static inline struct span span_shift(struct span span, int64_t offset)
{
    return (struct span){span.from + offset, span.to + offset};
}

static inline bool span_overlaps(struct span a, struct span b)
{
    return !span_is_empty(span_clip(a, b));
}

static inline bool span_covers(struct span outer, struct span inner)
{
    return outer.from <= inner.from && inner.to <= outer.to;
}

static inline bool span_holds(struct span span, int64_t time)
{
    return span.from <= time && time < span.to;
}

/* `length` * `numerator` / `denominator`, with no overflow on the way. */
static inline int64_t scale_length(int64_t length, int64_t numerator, int64_t denominator)
{
    __extension__ typedef __int128 wide_int;
    wide_int scaled = (wide_int)length * numerator / MAX(denominator, 1);
    return (int64_t)CLAMP(scaled, -INT64_MAX, INT64_MAX);
}

/* One of `count` equal columns. Below a nanosecond each, neighbours share theirs. */
static inline struct span span_column(struct span span, int column, int count)
{
    int64_t from = span.from + scale_length(span_length(span), column, count);
    int64_t to = span.from + scale_length(span_length(span), column + 1, count);
    return (struct span){from, MAX(to, from + 1)};
}

/* The last column that holds `time`: -1 before the span, and `count` after it. */
static inline int span_column_at(struct span span, int64_t time, int count)
{
    if (!span_holds(span, time))
        return time < span.from ? -1 : count;
    int column = (int)MIN(scale_length(time - span.from + 1, count, span_length(span)), count - 1);
    return column - (span_column(span, column, count).from > time);
}

/* The first index in [low, high) whose time is `time` or later, else `high`. */
static inline size_t first_at_or_after(const int64_t *times, size_t low, size_t high, int64_t time)
{
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times[middle] < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Sums of durations stick at the limit; only damaged times can get there. */
static inline int64_t add_durations(int64_t a, int64_t b)
{
    int64_t sum;
    if (__builtin_add_overflow(a, b, &sum))
        return a < 0 ? -INT64_MAX : INT64_MAX;
    return sum;
}

#include "random_trace.h"

#include <inttypes.h>

enum { THREADS = 3, DEEPEST = 5 };

static void add_kernel(struct random *random, true_slices *slices, int launcher, int64_t *free_at)
{
    int stream = (int)random_below(random, RANDOM_STREAMS);
    int64_t start =
        MAX(free_at[stream], slices->items[launcher].span.to) + random_between(random, 1, 50);
    free_at[stream] = start + random_between(random, 1, 400);
    vector_push(slices, (struct true_slice){{start, free_at[stream]},
                                            (int)random_below(random, RANDOM_NAMES),
                                            stream,
                                            true,
                                            -1,
                                            launcher});
}

/* A child never has its parent's name, so none merges. */
static void add_nested(struct random *random, true_slices *slices, struct true_slice slice,
                       int depth, int64_t *free_at)
{
    int index = (int)slices->count;
    vector_push(slices, slice);
    if (random_chance(random, 4))
        add_kernel(random, slices, index, free_at);
    for (int64_t at = slice.span.from + random_between(random, 0, 20);
         depth < DEEPEST && at + 2 < slice.span.to;) {
        int64_t end = random_between(random, at, slice.span.to - 1);
        int name = (slice.name + (int)random_between(random, 1, RANDOM_NAMES - 1)) % RANDOM_NAMES;
        add_nested(random, slices,
                   (struct true_slice){{at, end}, name, slice.thread, false, index, -1}, depth + 1,
                   free_at);
        at = end + random_between(random, 1, 200);
    }
}

true_slices random_slices(struct random *random, size_t count)
{
    true_slices slices = {0};
    int64_t now[THREADS] = {0}, free_at[RANDOM_STREAMS] = {0};
    while (slices.count < count) {
        int thread = (int)random_below(random, THREADS);
        struct span span = {.from = now[thread] + random_between(random, 1, 300)};
        span.to = now[thread] = span.from + random_between(random, 0, 2000);
        add_nested(random, &slices,
                   (struct true_slice){span, (int)random_below(random, RANDOM_NAMES), thread, false,
                                       -1, -1},
                   0, free_at);
    }
    return slices;
}

const char *true_name(const struct true_slice *slice)
{
    static const char *const names[RANDOM_NAMES] = {
        "a",     "b",     "conv",  "a longer name that spans more than one vector of the scanner",
        "é",     "{",     "},{",   "ph",
        "nccl0", "nccl1", "nccl2", "nccl3"};
    return names[slice->name];
}

static void write_event(struct random *random, const true_slices *slices, size_t index,
                        const char *space, struct buffer *out)
{
    static const char *const awkward[] = {
        "1",
        "\"a \\\"quoted\\\" } brace\"",
        "[[1, 2], [], {\"x\": null}]",
        "\"back\\\\\"",
        "-1.5e-3",
        "[{\"ph\": \"X\", \"name\": \"decoy\", \"ts\": 1, \"dur\": 1}, {\"ph\": \"X\", \"name\": "
        "\"decoy\", \"ts\": 2, \"dur\": 1}]"};
    const struct true_slice *slice = &slices->items[index];
    int64_t length = span_length(slice->span);
    buffer_printf(out,
                  "%s{%s\"ph\":\"X\",%s\"cat\":\"%s\",\"name\":\"%s\",\"pid\":%d,\"tid\":%d,%s"
                  "\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64
                  ".%03d,\"args\":{\"index\":%zu,\"x\":%s,\"correlation\":%zu}%s}",
                  space, space, *space ? " " : "", slice->on_device ? "kernel" : "cuda_runtime",
                  true_name(slice), slice->on_device ? 0 : 100, slice->thread, space,
                  slice->span.from / 1000, (int)(slice->span.from % 1000), length / 1000,
                  (int)(length % 1000), index, awkward[random_below(random, COUNT_OF(awkward))],
                  (slice->on_device ? (size_t)slice->launcher : index) + 1, space);
}

void write_trace(struct random *random, const true_slices *slices, bool minified,
                 struct buffer *out)
{
    size_t *order = allocate(slices->count, sizeof *order);
    for (size_t i = 0; i < slices->count; i++) {
        size_t other = i - random_below(random, MIN(i + 1, (size_t)40));
        order[i] = other == i ? i : order[other];
        order[other] = i;
    }
    buffer_add(out, "{\"traceEvents\":[");
    for (size_t i = 0; i < slices->count; i++) {
        buffer_add(out, i ? "," : "");
        write_event(random, slices, order[i], minified ? "" : "\n  ", out);
    }
    buffer_add(out, "]}");
    free(order);
}

void damage(struct random *random, struct buffer *text, int count)
{
    static const char harmful[] = "\"\\{}[],:\n\xff\0 e";
    for (int i = 0; i < count && text->length > 100; i++) {
        size_t at = (size_t)random_between(random, 20, (int64_t)text->length - 40);
        size_t cut = random_chance(random, 3) ? random_below(random, 30) : 0;
        memmove(text->data + at, text->data + at + cut, text->length - at - cut);
        buffer_resize(text, text->length - cut);
        text->data[at] = harmful[random_below(random, sizeof harmful - 1)];
    }
}

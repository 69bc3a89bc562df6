/* Every scanner that this processor runs must agree with the portable one, on whole, cut and
 * damaged text. It needs no library, so that it can be cross-compiled and run under emulation. */
#include "support/random_trace.h"

#include <proftop/formats/trace_event.h>

#include <stdio.h>

enum { ROUNDS = 300 };

static const struct wanted_arg wanted_args[] = {
    {"correlation", ARG_CORRELATION}, {"Input Dims", ARG_SHAPES}, {"n", ARG_NUMBER}, {NULL}};

static uint64_t digest_of_event(const struct trace_event *event)
{
    uint64_t fields[] = {event->offset,
                         (uint64_t)event->time,
                         (uint64_t)event->duration,
                         (uint64_t)event->process,
                         (uint64_t)event->thread,
                         (uint64_t)event->correlation,
                         event->id,
                         event->name,
                         event->category,
                         event->shapes,
                         event->value_count,
                         event->flags,
                         event->repairs,
                         (uint64_t)event->phase};
    return hash_bytes((const char *)fields, sizeof fields);
}

/* Starts at every brace, and so at many that open no event. */
static uint64_t digest(const struct scanner *scanner, const struct buffer *text, size_t *events)
{
    uint64_t sum = 0;
    struct event_batch batch = {0};
    struct arg_filter filter = {0};
    arg_filter_add(&filter, wanted_args);
    for (size_t at = 0; at < text->length; at++) {
        const char *cursor = text->data + at;
        if (*cursor != '{')
            continue;
        enum scan_result result =
            scanner->scan_event(&cursor, text->data + text->length, at, &filter, &batch);
        sum = hash_pair(sum, result == SCAN_DONE ? (uint64_t)(cursor - text->data) : result);
    }
    vector_each (event, &batch.events)
        sum = hash_pair(sum, digest_of_event(event));
    *events += batch.events.count;
    event_batch_free(&batch);
    return sum;
}

int main(void)
{
    const struct scanner *const *scanners = available_scanners();
    size_t count = 0, events = 0;
    while (scanners[count])
        printf("%s ", scanners[count++]->name);
    for (uint64_t seed = 0; seed < ROUNDS; seed++) {
        struct random random = {seed, 0};
        true_slices slices = random_slices(&random, 40);
        struct buffer text = {0};
        write_trace(&random, &slices, seed % 2, &text);
        damage(&random, &text, (int)(seed % 20));
        buffer_resize(&text, text.length - random_below(&random, 200));
        uint64_t wanted = digest(scanners[count - 1], &text, &events);
        for (size_t i = 0; i + 1 < count; i++) {
            if (digest(scanners[i], &text, &events) != wanted) {
                printf("\n%s differs at seed %d\n", scanners[i]->name, (int)seed);
                return 1;
            }
        }
        buffer_free(&text);
        vector_free(&slices);
    }
    printf("agree on %zu events\n", events);
    return events < ROUNDS;
}

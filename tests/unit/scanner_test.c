#include "../support/testing.h"

#include <proftop/formats/event_stream.h>

#include <inttypes.h>
#include <math.h>

struct recorder {
    struct event_sink sink;
    struct buffer log;
};

static void log_events(struct event_sink *sink, const struct event_batch *batch)
{
    vector_each (event, &batch->events)
        buffer_printf(&((struct recorder *)sink)->log,
                      "%s %s %" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 "\n",
                      atom_text(event->name), atom_text(event->category), event->time,
                      event->duration, event->thread, event->correlation);
}

static void log_header(struct event_sink *sink, struct json_value key, struct json_value value)
{
    buffer_printf(&((struct recorder *)sink)->log, "%.*s=%.*s\n", (int)key.length, key.text,
                  (int)value.length, value.text);
}

static void log_damage(struct event_sink *sink, uint64_t offset, const char *message)
{
    buffer_printf(&((struct recorder *)sink)->log, "%" PRIu64 ": %s\n", offset, message);
}

/* Cuts the text at `first_cut`, and then into pieces of up to `longest`. */
static char *scan(const struct buffer *text, size_t first_cut, size_t longest,
                  struct random *random)
{
    struct recorder recorder = {{log_events, log_header, log_damage}};
    struct arg_filter filter = {0};
    arg_filter_add(&filter, (struct wanted_arg[]){{"correlation", ARG_CORRELATION}, {NULL}});
    struct event_stream stream = {
        .scanner = available_scanners()[0], .filter = &filter, .sink = &recorder.sink};
    buffer_add(&recorder.log, "");
    for (size_t at = 0, size = first_cut; at < text->length;
         at += size, size = 1 + random_below(random, longest)) {
        struct buffer block = {0};
        struct prescan prescan;
        size = MIN(size, text->length - at);
        buffer_append(&block, text->data + at, size);
        event_stream_prescan(stream.scanner, &filter, &block, at, &prescan);
        event_stream_feed(&stream, &block,
                          first_cut == SIZE_MAX || random_chance(random, 8) ? NULL : &prescan);
        event_batch_free(&prescan.batch);
        buffer_free(&block);
    }
    event_stream_finish(&stream);
    event_stream_free(&stream);
    return recorder.log.data;
}

static struct buffer random_text(struct random *random, size_t count)
{
    true_slices slices = random_slices(random, count);
    struct buffer text = {0};
    slices.count = count;
    write_trace(random, &slices, random->seed % 2, &text);
    vector_free(&slices);
    until_test_ends(text.data, free);
    return text;
}

TEST(the_scanner_agrees_with_cjson)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct random random = {seed, 0};
        struct buffer text = random_text(&random, 300), wanted = {0};
        cJSON *root = cJSON_Parse(text.data);
        for (const cJSON *event = cJSON_GetObjectItem(root, "traceEvents")->child; event;
             event = event->next)
            buffer_printf(&wanted, "%s %s %.0f %.0f %.0f %.0f\n", json_text_of(event, "name"),
                          json_text_of(event, "cat"), json_value_of(event, "ts") * 1000,
                          json_value_of(event, "dur") * 1000, json_value_of(event, "tid"),
                          json_value_of(cJSON_GetObjectItem(event, "args"), "correlation"));
        assert_string_equal(until_test_ends(scan(&text, SIZE_MAX, 1, &random), free), wanted.data);
        cJSON_Delete(root);
        buffer_free(&wanted);
    }
}

static void check_cuts(const struct buffer *text, size_t first_cut, size_t longest,
                       const char *whole, struct random *random)
{
    char *log = scan(text, first_cut, longest, random);
    assert_string_equal(log, whole);
    free(log);
}

TEST(a_cut_at_any_byte_changes_nothing)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        struct random random = {seed, 0};
        struct buffer text = random_text(&random, 8);
        damage(&random, &text, (int)seed / 2);
        const char *whole = until_test_ends(scan(&text, SIZE_MAX, 1, &random), free);
        for (size_t cut = 1; cut < text.length; cut++)
            check_cuts(&text, cut, 100000, whole, &random);
        check_cuts(&text, 1, 1, whole, &random);
    }
}

TEST(random_blocks_of_damaged_text_change_nothing)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        struct random random = {seed, 0};
        struct buffer text = random_text(&random, 100);
        damage(&random, &text, (int)seed % 30);
        const char *whole = until_test_ends(scan(&text, SIZE_MAX, 1, &random), free);
        check_cuts(&text, 1 + random_below(&random, 500), 60, whole, &random);
        check_cuts(&text, 1 + random_below(&random, 500), 3000, whole, &random);
    }
}

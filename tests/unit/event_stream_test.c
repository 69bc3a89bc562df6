/* Finding events in every form of container, and resuming after damage. */
#include "../support/chrome_draft.h"

#include <proftop/formats/event_stream.h>

#include <string.h>

/* In a text, ^ marks where each event or damage must be reported, and ~ is a NUL. */
#define TICK "{'ph':'i','ts':1,'args':{'n':1}}"
#define GOOD "^" TICK
#define BOM "\xef\xbb\xbf"

#define DAMAGED "<a damaged event was skipped>"
#define OUTSIDE "<text outside the JSON was skipped>"
#define BAD_HEADER "<damaged text outside the event list was skipped>"
#define CUT "<the file is cut off>"
#define CUT_EVENT "<the file is cut off inside an event>"
#define GAP "<NUL bytes stand where text was lost>"
#define DEEP "<JSON nested over 256 deep, which is past the limit, was skipped>"

struct listener {
    struct event_sink sink;
    struct event_stream stream;
    struct buffer log;
    size_t marks[16], mark_count, reports;
    const struct event_batch *last_batch;
};

static const struct arg_filter no_args;

static void check_offset(struct listener *self, uint64_t offset)
{
    if (self->reports >= self->mark_count || self->marks[self->reports] != offset)
        buffer_printf(&self->log, "(at %d)", (int)offset);
    self->reports++;
}

static void hear_events(struct event_sink *sink, const struct event_batch *batch)
{
    struct listener *self = (struct listener *)sink;
    size_t values = 0;
    vector_each (event, &batch->events) {
        buffer_printf(&self->log, "%c", event->phase ? event->phase : '?');
        check_offset(self, event->offset);
        values += event->value_count;
    }
    assert_true(batch->events.count > 0);
    assert_int_equal(batch->values.count, values);
    self->last_batch = batch;
}

static void hear_header(struct event_sink *sink, struct json_value key, struct json_value value)
{
    buffer_printf(&((struct listener *)sink)->log, "[%.*s=%.*s]", (int)key.length, key.text,
                  (int)value.length, value.text);
}

static void hear_damage(struct event_sink *sink, uint64_t offset, const char *message)
{
    buffer_printf(&((struct listener *)sink)->log, "<%s>", message);
    check_offset((struct listener *)sink, offset);
}

static void free_listener(void *listener)
{
    struct listener *self = listener;
    event_stream_free(&self->stream);
    buffer_free(&self->log);
    free(self);
}

/* Takes the marks out of `text`. */
static struct listener *listen_to(struct buffer *text)
{
    struct listener *self = until_test_ends(allocate_zeroed(1, sizeof *self), free_listener);
    self->sink = (struct event_sink){hear_events, hear_header, hear_damage};
    self->stream = (struct event_stream){available_scanners()[0], &no_args, &self->sink};
    size_t length = 0;
    for (size_t i = 0; i < text->length; i++) {
        if (text->data[i] == '^')
            self->marks[self->mark_count++] = length;
        else
            text->data[length++] = (char)(text->data[i] == '~' ? 0 : text->data[i]);
    }
    buffer_resize(text, length);
    return self;
}

static void feed_block(struct listener *self, const struct buffer *text, size_t at, size_t size)
{
    struct buffer block = {0};
    struct prescan prescan;
    buffer_append(&block, text->data + at, MIN(size, text->length - at));
    event_stream_prescan(self->stream.scanner, &no_args, &block, at, &prescan);
    event_stream_feed(&self->stream, &block, &prescan);
    event_batch_free(&prescan.batch);
    buffer_free(&block);
}

static void check_stream(const char *marked, const char *wanted)
{
    static const size_t block_sizes[] = {1 << 20, 1, 2, 7, 45, 80};
    for (size_t i = 0; i < COUNT_OF(block_sizes); i++) {
        struct buffer *text = padded_json(marked);
        struct listener *self = listen_to(text);
        for (size_t at = 0; at < text->length; at += block_sizes[i])
            feed_block(self, text, at, block_sizes[i]);
        event_stream_finish(&self->stream);
        assert_string_equal(buffer_text(&self->log), wanted);
    }
}

static const char *repeated(const char *text, int count)
{
    struct buffer *all = padded_json("");
    for (int i = 0; i < count; i++)
        buffer_add(all, text);
    return all->data;
}

TEST(events_are_found_in_every_form_of_container)
{
    check_stream("", "");
    check_stream(BOM "[" GOOD ", ,\n" GOOD ",^{}]", "ii?");
    check_stream(BOM GOOD "\n" GOOD "\n", "ii");
    check_stream("^{'ph':'M'}\n^{'ph':'X'}", "MX");
    check_stream("[" GOOD "][" GOOD "]" BOM GOOD, "iii");
    check_stream("{'a':1,'traceEvents': [" GOOD "," GOOD "],'b':[2]}", "[a=1]ii[b=[2]]");
    check_stream("{'traceEvents':[" GOOD "]}[" GOOD, "ii");
    check_stream("{'traceEvents':[]}{'traceEvents':[" GOOD "]}", "i");
    check_stream("{'traceEvents':null}", "[traceEvents=null]");
}

TEST(an_object_outside_a_list_needs_a_phase_and_a_time_to_be_an_event)
{
    check_stream("{'ph':'i','args':{'n':1}}" GOOD, "[ph=i][args={\"n\":1}]i");
    check_stream("{'ts':1}", "[ts=1]");
    check_stream("[^x{'ts':1}{'ph':'C','args':{'n':1}}" GOOD "]", DAMAGED "i");
}

TEST(a_cut_is_reported_where_the_unfinished_part_starts)
{
    check_stream("[" GOOD ",^{'ph':'X'", "i" CUT_EVENT);
    check_stream("{'traceEvents':[" GOOD ",^{'ph", "i" CUT_EVENT);
    check_stream("{'traceEvents':[" GOOD ",^", "i" CUT);
    check_stream("{'traceEvents':[" GOOD "]^", "i" CUT);
    check_stream("{'traceEvents':[],^'a':[1", CUT);
    check_stream("{^", CUT);
    check_stream("^\xef\xbb", OUTSIDE);
}

TEST(the_event_stream_resumes_after_each_kind_of_damage)
{
    check_stream("^log line\n" GOOD "," GOOD "]", OUTSIDE "ii");
    check_stream("[" GOOD "]^x", "i" OUTSIDE);
    check_stream("[" GOOD ",^x" GOOD ",^{'a' 1}," GOOD "]", "i" DAMAGED "i" DAMAGED "i");
    check_stream("[^[" GOOD "]", DAMAGED "i");
    check_stream("{^a:1,'traceEvents':[" GOOD "]}", BAD_HEADER "i");
    check_stream("{'traceEvents':[^x" GOOD "],'a':1}", DAMAGED "i[a=1]");
    check_stream("^x'traceEvents':[" GOOD "],'a':1}", OUTSIDE "i[a=1]");
    check_stream("[^x{'ph':'X','ts", DAMAGED);
}

TEST(a_known_header_key_ends_the_search_for_an_event)
{
    static const char *const keys[] = {"baseTimeNanoseconds", "distributedInfo", "displayTimeUnit"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        check_stream(text_printf("{'traceEvents':[^x],'a':1,'%s':2,'b':3}", keys[i]),
                     text_printf(DAMAGED "[%s=2][b=3]", keys[i]));
}

TEST(each_further_event_that_is_passed_over_counts_as_damage)
{
    check_stream("[^{'ph':'X' x},{^'ph':'X' x},{^'ph':'X' x}," GOOD ",^{'ph':'X' x}," GOOD "]",
                 DAMAGED DAMAGED DAMAGED "i" DAMAGED "i");
}

TEST(a_gap_of_nul_bytes_is_reported_once)
{
    check_stream("[" GOOD ",^~~~x~~" GOOD "]", "i" GAP "i");
    check_stream("[^x^~~x~" GOOD ",^x^~" GOOD "]", DAMAGED GAP "i" DAMAGED GAP "i");
    check_stream("[^x^~~", DAMAGED GAP);
}

TEST(events_inside_and_after_too_deep_a_nest_are_still_found)
{
    const char *arrays = repeated("[", 300), *objects = repeated("{'a':", 400);
    check_stream(text_printf("[^{'a':%s" GOOD "]", arrays), DEEP "i");
    check_stream(text_printf("{^'a':%s,'traceEvents':[" GOOD "]}", arrays), DEEP "i");
    check_stream(text_printf("[^%s" GOOD "]", objects), DEEP "i");
    check_stream(text_printf("[^x{'a':[" GOOD ",^%s" GOOD "]", arrays), DAMAGED "i" DAMAGED "i");
    check_stream(text_printf("[^x{'a':[^{'ts':1,'ph':'i'},^%s", arrays), DAMAGED "i" DAMAGED);
    check_stream(text_printf("[^x{'a':%s" GOOD ",^%s", repeated("[", 126), arrays),
                 DAMAGED "i" DAMAGED);
}

TEST(events_are_reported_as_soon_as_they_are_whole)
{
    struct buffer *text = padded_json("[^x" GOOD "," GOOD);
    struct listener *self = listen_to(text);
    event_stream_feed(&self->stream, text, NULL);
    assert_string_equal(buffer_text(&self->log), DAMAGED "ii");
    assert_true(self->stream.found_list);
    assert_int_equal(self->stream.offset, text->length);
}

TEST(a_search_holds_back_only_what_may_be_the_start_of_a_key)
{
    for (int length = 31; length <= 32; length++) {
        struct buffer *text = padded_json(text_printf("[^x'%s", repeated("a", length - 1)));
        struct listener *self = listen_to(text);
        event_stream_feed(&self->stream, text, NULL);
        assert_int_equal(self->stream.pending.length, length == 31 ? 31 : 0);
    }
}

TEST(a_long_unfinished_event_is_scanned_again_only_when_it_has_doubled)
{
    enum { LONG = 64 << 10 };
    struct buffer *text = padded_json(text_printf("[^{'ph':'i','name':'%*s'}]", 3 * LONG, ""));
    struct listener *self = listen_to(text);
    feed_block(self, text, 0, 1 + LONG);
    assert_int_equal(self->stream.retry_length, 0);
    feed_block(self, text, 1 + LONG, 1);
    assert_int_equal(self->stream.retry_length, 2 * LONG + 2);
    feed_block(self, text, 2 + LONG, LONG);
    assert_int_equal(self->stream.retry_length, 2 * LONG + 2);
    feed_block(self, text, 2 + 2 * LONG, 1);
    assert_int_equal(self->stream.retry_length, 4 * LONG + 4);
    feed_block(self, text, 3 + 2 * LONG, SIZE_MAX);
    assert_string_equal(buffer_text(&self->log), "");
    event_stream_finish(&self->stream);
    assert_string_equal(buffer_text(&self->log), "i");
}

TEST(a_prescan_that_guessed_right_is_used_in_place_of_a_scan)
{
    struct buffer *text = padded_json("[" GOOD ", " GOOD ", {'ph'");
    struct listener *self = listen_to(text);
    struct prescan prescan;
    event_stream_prescan(self->stream.scanner, &no_args, text, 0, &prescan);
    assert_int_equal(prescan.first, 1);
    assert_int_equal(prescan.stop, 1 + 2 * strlen(TICK ", "));
    event_stream_feed(&self->stream, text, &prescan);
    assert_ptr_equal(self->last_batch, &prescan.batch);
    assert_string_equal(buffer_text(&self->log), "ii");
    assert_string_equal(buffer_text(&self->stream.pending), "{\"ph\"");
    assert_int_equal(self->stream.offset, prescan.stop);
    event_batch_free(&prescan.batch);
}

TEST(a_prescan_that_guessed_wrong_is_ignored)
{
    check_stream("[^{'args':{'a':" TICK "},'ph':'X'}]", "X");
    check_stream("{'a':[{'ph':'M'}]}", "[a=[{\"ph\":\"M\"}]]");
}

TEST(a_prescan_gives_up_after_64_wrong_guesses)
{
    for (int wrong = 63; wrong <= 64; wrong++) {
        struct prescan prescan = {.first = 5, .stop = 5};
        event_stream_prescan(available_scanners()[0], &no_args,
                             padded_json(text_printf("%s" TICK, repeated("{}", wrong))), 0,
                             &prescan);
        assert_int_equal(prescan.batch.events.count, wrong == 63);
        event_batch_free(&prescan.batch);
    }
}

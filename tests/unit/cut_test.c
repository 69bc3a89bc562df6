/* Files that end at any byte. These go straight to a reader, since there are many thousands. */
#include "../../src/formats/protobuf.h"
#include "../support/testing.h"

#include <proftop/formats/json.h>

#include <zlib.h>

static struct reader *read_up_to(const struct format *format, const struct buffer *text, size_t cut)
{
    struct reader *reader = format->create("file");
    struct buffer block = {0};
    buffer_append(&block, text->data, cut);
    format->feed(reader, &block, NULL);
    format->finish(reader);
    buffer_free(&block);
    return reader;
}

/* Every byte of a small file, and a few hundred places in a large one. */
static size_t next_cut(const struct buffer *text, size_t cut)
{
    enum { SMALL = 16 << 10, CUTS_IN_A_LARGE_FILE = 200 };
    return cut + (text->length <= SMALL ? 1 : text->length / CUTS_IN_A_LARGE_FILE);
}

static struct buffer inflated(const char *path)
{
    enum { STRIDE = 1 << 16 };
    struct buffer text = {0};
    gzFile file = gzopen(path, "r");
    for (int got; (got = gzread(file, buffer_room(&text, STRIDE), STRIDE)) > 0;)
        buffer_resize(&text, text.length + (size_t)got);
    gzclose(file);
    buffer_resize(&text, text.length);
    until_test_ends(text.data, free);
    return text;
}

static size_t reading_count(const struct draft *draft)
{
    size_t count = 0;
    vector_each (counter, &draft->counters)
        count += counter->readings.count;
    return count;
}

static struct span bytes_of_event(const struct buffer *text, uint64_t where)
{
    struct json_value event;
    int64_t offset = (int64_t)(where & WHERE_OFFSET);
    assert_int_equal(json_read_container(text->data + offset, text->data + text->length, &event),
                     SCAN_DONE);
    return (struct span){offset, offset + (int64_t)event.length};
}

static void check_cuts_of_a_trace(const struct buffer *text)
{
    VECTOR(struct span) events = {0};
    struct reader *whole = read_up_to(&chrome_format, text, text->length);
    for (size_t slice = 0; slice < whole->draft.count; slice++)
        vector_push(&events, bytes_of_event(text, whole->draft.where[slice]));
    vector_each (edge, &whole->draft.edges)
        vector_push(&events, bytes_of_event(text, edge->where));
    chrome_format.destroy(whole);
    assert_true(events.count > 10);

    for (size_t cut = 1; cut < text->length; cut = next_cut(text, cut)) {
        struct reader *reader = read_up_to(&chrome_format, text, cut);
        size_t whole_events = 0;
        bool splits_an_event = false;
        vector_each (event, &events) {
            whole_events += event->to <= (int64_t)cut;
            splits_an_event |= event->from < (int64_t)cut && (int64_t)cut < event->to;
        }
        assert_int_equal(reader->draft.count + reader->draft.edges.count, whole_events);
        assert_true(reader->loss || !splits_an_event);
        chrome_format.destroy(reader);
    }
    vector_free(&events);
}

TEST(a_cut_trace_gives_exactly_its_whole_events)
{
    static const char *const patterns[] = {"testdata/horovod/*", "testdata/tf1/timeline.json",
                                           "testdata/jax/plugins/*/*/*.gz", "testdata/pytorch/*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        struct buffer text = inflated(only_match(patterns[i]));
        check_cuts_of_a_trace(&text);
    }
}

static size_t item_count(const struct reader *reader)
{
    size_t count = reader->draft.count + reading_count(&reader->draft);
    vector_each (log, &reader->draft.scalars)
        count += log->points.count;
    vector_each (draft, &reader->closed)
        count += draft->count;
    return count;
}

TEST(a_cut_event_file_gives_its_whole_records)
{
    enum { FRAME_SIZE = 16 };
    static const char *const patterns[] = {"testdata/scalars/events*.2", "testdata/scalars/eval/*",
                                           "testdata/keras/train/*", "testdata/tf1/events*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const struct buffer *text = read_file(only_match(patterns[i]));
        size_t record_end = load_u64(text->data) + FRAME_SIZE, items_so_far = 0;
        for (size_t cut = 1; cut <= text->length; cut++) {
            struct reader *reader = read_up_to(&event_file_format, text, cut);
            assert_int_equal(reader->loss != NO_ATOM, cut != record_end);
            if (cut == record_end) {
                assert_true(item_count(reader) >= items_so_far);
                items_so_far = item_count(reader);
                record_end += load_u64(text->data + cut) + FRAME_SIZE;
            }
            assert_int_equal(item_count(reader), items_so_far);
            event_file_format.destroy(reader);
        }
        assert_true(items_so_far > 0);
    }
}

/* Each slice is one of the whole file's. A memory reading whose stats have lost their names is left
 * as an instant, so those are exempt. */
static bool invents_nothing(const struct draft *part, const struct draft *whole)
{
    for (size_t slice = 0, at = 0; slice < part->count; slice++) {
        if (part->start[slice] == part->end[slice])
            continue;
        while (at < whole->count && whole->where[at] != part->where[slice])
            at++;
        if (at == whole->count || whole->start[at] != part->start[slice] ||
            whole->end[at] != part->end[slice] ||
            whole->ops.items[whole->op[at]].name != part->ops.items[part->op[slice]].name)
            return false;
    }
    return true;
}

TEST(a_cut_xplane_gives_its_whole_planes_and_what_has_a_name_in_the_last)
{
    static const char *const patterns[] = {"testdata/jax/plugins/*/*/*.pb",
                                           "testdata/synthetic_xplane/*"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        const struct buffer *text = read_file(only_match(patterns[i]));
        struct reader *whole = read_up_to(&xplane_format, text, text->length);
        struct message rest = {text->data, text->data + text->length};
        for (struct field field; next_field(&rest, &field);) {
            size_t start = (size_t)(field.start - text->data), end = (size_t)(rest.at - text->data),
                   in_whole_planes = 0;
            for (size_t slice = 0; slice < whole->draft.count; slice++)
                in_whole_planes += whole->draft.where[slice] < start;
            for (size_t cut = start + 1; cut <= end; cut++) {
                struct reader *reader = read_up_to(&xplane_format, text, cut);
                assert_int_equal(reader->loss != NO_ATOM, cut != end);
                assert_true(reader->draft.count >= in_whole_planes);
                assert_true(invents_nothing(&reader->draft, &whole->draft));
                xplane_format.destroy(reader);
            }
        }
        xplane_format.destroy(whole);
    }
}

static size_t whole_objects_that_start(const char *start, const struct buffer *text, size_t cut)
{
    size_t count = 0;
    for (const char *at = text->data; (at = strstr(at + 1, start));)
        count += strchr(at, '}') < text->data + cut;
    return count;
}

TEST(a_cut_speedscope_file_keeps_its_calls_even_without_their_names)
{
    const struct buffer *text = read_file("testdata/speedscope/pyinstrument.json");
    size_t end = (size_t)(strrchr(text->data, '}') - text->data);
    for (size_t cut = 1; cut <= end; cut++) {
        struct reader *reader = read_up_to(&speedscope_format, text, cut);
        assert_int_equal(reader->draft.count,
                         whole_objects_that_start("{\"type\": \"O\"", text, cut));
        assert_true(reader->loss);
        speedscope_format.destroy(reader);
    }
    text = read_file("testdata/speedscope/py-spy.json");
    write_bytes("cut", text->data, (size_t)(strstr(text->data, "{\"name\":\"decode") - text->data));
    const struct run *run = load("cut");
    assert_int_equal(span_length(run->extent), 370 * MS);
    assert_true(row_in(run, run->extent, SIDE_PYTHON, "busy.py: spin").sums.count > 0);
    assert_true(row_in(run, run->extent, SIDE_PYTHON, "(frame 1)").sums.count > 0);
    assert_contains(warnings_of(run), "the file is cut off");
}

TEST(a_cut_log_never_gives_half_a_number)
{
    static const char *const rows[] = {"2026/12/25 09:00:00.000, 41, 250.25 W\n",
                                       "2026/12/25 09:00:00.000, 41, 250.25\n"};
    static const char HEADER[] = "timestamp, temperature.gpu, power.draw [W]\n";
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct buffer text = {0};
        buffer_printf(&text, "%s%s", HEADER, rows[i]);
        for (size_t cut = strlen(HEADER) + 1; cut <= text.length; cut++) {
            struct reader *reader = read_up_to(&nvidia_smi_format, &text, cut);
            if (reading_count(&reader->draft))
                assert_near(reader->draft.counters.items[1].readings.items[0].value, 250.25, 0);
            else
                assert_true(reader->loss && cut < text.length);
            nvidia_smi_format.destroy(reader);
        }
        buffer_free(&text);
    }
}

TEST(a_cut_line_of_sagemakers_is_lost_alone)
{
    static const char LINE[] = "{\"Type\":\"gpu\",\"Name\":\"gpu0\",\"NodeId\":\"a\",\"Dimension\":"
                               "\"GPUUtilization\",\"Timestamp\":1798189200,\"Value\":75}";
    struct buffer text = {0};
    buffer_printf(&text, "%s\n%s", LINE, LINE);
    for (size_t cut = strlen(LINE) + 2; cut <= text.length; cut++) {
        struct reader *reader = read_up_to(&sagemaker_system_format, &text, cut);
        assert_int_equal(reading_count(&reader->draft), 1 + (cut == text.length));
        assert_int_equal(reader->loss != NO_ATOM, cut < text.length);
        sagemaker_system_format.destroy(reader);
    }
    buffer_free(&text);
}

TEST(a_cut_recording_gives_its_whole_samples)
{
    const struct buffer *text = read_file(only_match("testdata/recording_v1/*"));
    size_t readings_so_far = 0;
    for (size_t cut = 1; cut <= text->length; cut++) {
        struct reader *reader = read_up_to(&chrome_format, text, cut);
        if (text->data[cut - 1] == '}' && !reader->loss)
            readings_so_far = MAX(readings_so_far, reading_count(&reader->draft));
        assert_int_equal(reading_count(&reader->draft), readings_so_far);
        chrome_format.destroy(reader);
    }
    assert_true(readings_so_far > 10);
}

/* A Chrome trace as a file: telling it, its end, its dialect, and reading an event's args again. */
#include "../support/chrome_draft.h"

#include <string.h>

#define TICK EVENT("i", "'ts':1")

TEST(a_chrome_trace_is_told_by_its_start_or_by_two_events)
{
    static const struct {
        const char *text;
        bool unasked, when_tried;
    } cases[] = {
        {"{'ph'", true, true},
        {" {'traceEvents'", true, true},
        {"\xef\xbb\xbf{'deviceProperties'", true, true},
        {"[ {'displayTimeUnit'", true, true},
        {"{'rows':[", false, true},
        {"[]", false, true},
        {"[1,'ph'", false, false},
        {"x{'ph'", false, false},
        {"damage" TICK, false, false},
        {"damage" TICK TICK, true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct file_head head = {padded_json(cases[i].text), "t", false};
        assert_int_equal(chrome_format.sniff(&head), cases[i].unasked);
        head.deserves_a_try = true;
        assert_int_equal(chrome_format.sniff(&head), cases[i].when_tried);
    }
    assert_true(chrome_format.is_often_mistaken);
}

TEST(only_the_end_of_an_object_ends_a_chrome_trace)
{
    static const struct {
        const char *text;
        enum reader_place place;
    } cases[] = {{"[" TICK, BETWEEN_RECORDS},
                 {"[" TICK "]", BETWEEN_RECORDS},
                 {"[" TICK "{", INSIDE_A_RECORD},
                 {"[" TICK "x", INSIDE_A_RECORD},
                 {"{'traceEvents':[" TICK, INSIDE_A_RECORD},
                 {"{'traceEvents':[" TICK "]", INSIDE_A_RECORD},
                 {"{'traceEvents':[" TICK "]}", AFTER_THE_END}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(chrome_format.place(start_chrome("t", cases[i].text)), cases[i].place);
}

TEST(json_with_neither_an_event_list_nor_a_phase_is_refused)
{
    static const char *const refused[] = {"{'a':1}", "[{'a':1}]", "[]"};
    static const char *const taken[] = {"{'traceEvents':[]}", "[{'ph':'M'},{}]"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_string_equal(atom_text(read_chrome("t", refused[i])->refusal),
                            "JSON, but with no trace events");
    for (size_t i = 0; i < COUNT_OF(taken); i++)
        assert_int_equal(read_chrome("t", taken[i])->refusal, NO_ATOM);
}

static const char *format_of(const char *events)
{
    return atom_text(read_chrome_events(events)->facts.format);
}

#define PYTORCH SLICE("cpu_op", "a", IDS(1, 1), "")
#define HOROVOD EVENT("B", "'name':'ALLREDUCE','ts':1")
#define SAGEMAKER METADATA("process_name", IDS(0, 0), "'start_time_since_epoch_in_micros':1")

TEST(each_dialect_is_told_by_its_own_events)
{
    static const char *const cases[][2] = {
        {PYTORCH, "pytorch"},
        {SLICE("Trace", "PyTorch Profiler (0)", IDS(1, 1), ""), "pytorch"},
        {SLICE("Trace", "a", IDS(1, 1), "") SLICE("c", "A Profiler", IDS(1, 1), ""), "chrome"},
        {PROCESS(1, "CANN") PYTORCH, "ascend"},
        {PYTORCH PROCESS(1, "Ascend Hardware"), "ascend"},
        {SLICE("", "a", IDS(1, 1), "'Task Type':'AI_CORE'"), "ascend"},
        {THREAD(1, 1, "CANN") PROCESS(1, "python"), "chrome"},
        {SLICE("Session", "model_loading_uri", IDS(1, 1), ""), "onnxruntime"},
        {SLICE("Session", "session_initialization", IDS(1, 1), ""), "onnxruntime"},
        {SLICE("Node", "a_kernel_time", IDS(1, 1), ""), "onnxruntime"},
        {SLICE("Node", "a_fence_before", IDS(1, 1), ""), "onnxruntime"},
        {SLICE("Session", "a_kernel_time", IDS(1, 1), "") SLICE("Node", "model_run", IDS(1, 1), "")
             SLICE("c", "a_kernel_time", IDS(1, 1), ""),
         "chrome"},
        {HOROVOD, "horovod"},
        {EVENT("i", "'name':'CYCLE_START','ts':1"), "horovod"},
        {EVENT("B", "'name':'CYCLE_START','ts':1") EVENT("i", "'name':'ALLREDUCE','ts':1")
             EVENT("B", "'cat':'c','name':'ALLREDUCE','ts':1"),
         "chrome"},
        {SAGEMAKER, "sagemaker"},
        {EVENT("i", "'ts':1,'args':{'start_time_since_epoch_in_micros':1}"), "chrome"},
        {PROCESS(1, "/job:a/cpu:0 Compute"), "tensorflow-timeline"},
        {PROCESS(1, "a Compute") PROCESS(2, "/a Tensors") THREAD(1, 1, "/a Compute"), "chrome"},
        {PROCESS(1, "h /host:CPU"), "xprof-json"},
        {PROCESS(1, "/device:TPU:0"), "xprof-json"},
        {METADATA("proftop_recording", IDS(0, 0), ""), "record"},
        {METADATA("proftop_export", IDS(0, 0), ""), "proftop-export"},
        {EVENT("i", "'name':'proftop_recording','ts':1")
             EVENT("i", "'name':'proftop_export','ts':1"),
         "chrome"},
        {SAGEMAKER HOROVOD, "horovod"},
        {HOROVOD SAGEMAKER, "horovod"},
        {PYTORCH HOROVOD, "pytorch"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(format_of(cases[i][0]), cases[i][1]);
}

TEST(after_64_events_only_metadata_and_bare_slices_tell_a_dialect)
{
    const char *ticks = "";
    for (int i = 0; i < 63; i++)
        ticks = text_printf("%s" TICK, ticks);
    assert_string_equal(format_of(text_printf("%s" HOROVOD, ticks)), "horovod");
    static const char *const cases[][2] = {
        {HOROVOD, "chrome"},
        {SAGEMAKER, "sagemaker"},
        {SLICE("", "a", IDS(1, 1), "'Task Type':'AI_CORE'"), "ascend"},
        {SLICE("c", "a", IDS(1, 1), "'Task Type':'AI_CORE'"), "chrome"},
        {EVENT("B", "'ts':1,'args':{'Task Type':'AI_CORE'}"), "chrome"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(format_of(text_printf("%s" TICK "%s", ticks, cases[i][0])),
                            cases[i][1]);
}

struct text_stream {
    struct stream stream;
    const char *rest;
};

static size_t pull_text(struct stream *stream, char *out, size_t size)
{
    struct text_stream *self = (struct text_stream *)stream;
    size = strnlen(self->rest, size);
    memcpy(out, self->rest, size);
    self->rest += size;
    stream->state = size ? STREAM_FLOWING : STREAM_ENDED;
    return size;
}

/* Or why they cannot be read. */
static const char *args_at(const char *text)
{
    struct text_stream source = {{pull_text}, padded_json(text)->data};
    argument_list arguments = {0};
    struct error error;
    const char *all = "";
    if (!chrome_format.read_arguments(&(struct argument_query){&source.stream}, &arguments, &error))
        all = text_printf("%s", error.message);
    vector_each (argument, &arguments)
        all = text_printf("%s%s=%s;", all, argument->key, argument->value);
    arguments_free(&arguments);
    return all;
}

TEST(an_events_args_are_read_again_as_text)
{
    assert_string_equal(args_at("{'x':{'y':1},'args':{'a':'\\u0062','c':[1,\n 2],'':''}},{"),
                        "a=b;c=[1, 2];=;");
    assert_string_equal(args_at("{'ph':'X'}"), "");
    assert_string_equal(args_at(text_printf("{'name':'%30000d','args':{'a':1}}", 1)), "a=1;");
    static const char *const moved[] = {"", "[1]", "{'args':{'a':1}", "{'args' 1}"};
    for (size_t i = 0; i < COUNT_OF(moved); i++)
        assert_string_equal(args_at(moved[i]), "the event is no longer where it was read");
}

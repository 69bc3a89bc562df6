#include "../support/stepped_loader.h"

struct loaded {
    struct loader *loader;
    const struct run *run;
    const struct tile *tile;
};

static struct loaded load_text(const char *text)
{
    write_json_file("t", text);
    struct loader *loader = stepped_load("t", (struct loader_options){.interactive = true});
    const struct run *run = snapshot_of(loader);
    assert_int_equal(run->tiles.count, 1);
    return (struct loaded){loader, run, &run->tiles.items[0]};
}

static struct loaded load_numbered(int count)
{
    return load_text(text_printf("[%s", numbered_events(0, count)));
}

static const char *arguments_in_words(const argument_list *arguments)
{
    const char *words = "";
    vector_each (argument, arguments)
        words = text_printf("%s%s=%s ", words, argument->key, argument->value);
    return words;
}

static void request(struct loaded loaded, uint32_t slice)
{
    loader_request_arguments(loaded.loader, loaded.run, loaded.tile, slice);
}

/* The args, or the error. */
static const char *answer_for(struct loaded loaded, uint32_t slice)
{
    struct fetched_arguments fetched;
    request(loaded, slice);
    assert_int_equal(all_tasks(loaded.loader), 1);
    assert_true(loader_take_arguments(loaded.loader, &fetched));
    const char *words =
        text_printf("%s%s", arguments_in_words(&fetched.list), fetched.error.message);
    arguments_free(&fetched.list);
    return words;
}

static void take_words(void *context, size_t index, const argument_list *arguments)
{
    const char **words = context;
    *words = text_printf("%s%zu:%s", *words, index, arguments_in_words(arguments));
}

/* The args of each, and then the error. */
static const char *bulk_answer_for(struct loaded loaded, const uint32_t *slices, size_t count)
{
    const char *words = "";
    struct error error = {""};
    bool is_good = loader_each_arguments(loaded.loader, loaded.run, loaded.tile, slices, count,
                                         take_words, &words, &error);
    assert_int_equal(is_good, !*error.message);
    return text_printf("%s%s", words, error.message);
}

TEST(the_latest_request_for_args_is_answered_once)
{
    struct loaded loaded = load_numbered(3);
    struct fetched_arguments fetched;
    assert_false(loader_take_arguments(loaded.loader, &fetched));
    request(loaded, 0);
    assert_false(loader_take_arguments(loaded.loader, &fetched));
    assert_true(loader_progress(loaded.loader).busy);
    one_task(loaded.loader);
    assert_true(was_woken(loaded.loader));
    assert_false(loader_progress(loaded.loader).busy);
    request(loaded, 1);
    assert_string_equal(answer_for(loaded, 2), "n=2 ");
    assert_false(loader_take_arguments(loaded.loader, &fetched));
    assert_null(loaded.loader->arguments.answer.list.items);
}

static struct loaded interrupted;

static bool read_and_interrupt(const struct argument_query *query, argument_list *arguments,
                               struct error *error)
{
    assert_false(interrupted.loader->arguments.cancel);
    request(interrupted, 1);
    request(interrupted, 2);
    assert_true(interrupted.loader->arguments.cancel);
    assert_false(one_task(interrupted.loader));
    return chrome_format.read_arguments(query, arguments, error);
}

TEST(a_request_that_comes_during_a_fetch_cancels_it_and_waits_its_turn)
{
    static const struct format interrupting = {.read_arguments = read_and_interrupt};
    struct fetched_arguments fetched;
    interrupted = load_numbered(3);
    struct entry *entry = entry_of(interrupted.loader, "t");
    entry->format = &interrupting;
    request(interrupted, 0);
    one_task(interrupted.loader);
    assert_false(loader_take_arguments(interrupted.loader, &fetched));
    entry->format = &chrome_format;
    one_task(interrupted.loader);
    assert_true(loader_take_arguments(interrupted.loader, &fetched));
    assert_string_equal(arguments_in_words(&fetched.list), "n=2 ");
    arguments_free(&fetched.list);
}

TEST(a_slice_has_the_args_of_its_beginning_and_then_of_its_end)
{
    struct loaded loaded = load_text("[{'ph':'B','name':'a','pid':1,'tid':1,'ts':1,'args':{'b':1}},"
                                     "{'ph':'E','pid':1,'tid':1,'ts':2,'args':{'e':2}}]");
    assert_string_equal(answer_for(loaded, 0), "b=1 e=2 ");
    assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){0}, 1), "0:b=1 e=2 ");
}

TEST(args_of_a_changed_or_gone_file_are_an_error_unless_none_are_wanted)
{
    static const struct format without_args;
    static const uint32_t both[] = {0, 1};
    struct loaded loaded = load_numbered(2);
    struct entry *entry = entry_of(loaded.loader, "t");
    write_open_trace("t", 1);
    assert_string_equal(answer_for(loaded, 0), "the file has changed since it was read");
    assert_string_equal(bulk_answer_for(loaded, both, 2), "the file has changed since it was read");
    WITH_LOCK(loaded.loader, remove_entry(loaded.loader, entry));
    assert_string_equal(answer_for(loaded, 0), "the file is gone");
    assert_string_equal(bulk_answer_for(loaded, both, 2), "the file is gone");
    assert_string_equal(bulk_answer_for(loaded, both, 0), "");
    entry->format = &without_args;
    assert_string_equal(answer_for(loaded, 0), "");
    assert_string_equal(bulk_answer_for(loaded, both, 2), "0:1:");
}

static bool read_and_shorten(const struct argument_query *query, argument_list *arguments,
                             struct error *error)
{
    bool is_done = chrome_format.read_arguments(query, arguments, error);
    write_open_trace("t", 0);
    return is_done;
}

TEST(a_file_that_changes_while_its_args_are_read_is_an_error)
{
    static const struct format shortening = {.read_arguments = read_and_shorten};
    struct loaded loaded = load_numbered(2);
    entry_of(loaded.loader, "t")->format = &shortening;
    assert_string_equal(answer_for(loaded, 0), "the file has changed since it was read");
    loaded = load_numbered(2);
    entry_of(loaded.loader, "t")->format = &shortening;
    assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){0}, 1),
                        "0:n=0 the file has changed since it was read");
}

static bool fail_with_notes(const struct argument_query *query, argument_list *arguments,
                            struct error *error)
{
    (void)arguments;
    return fail(error, "%s", buffer_text(query->notes));
}

TEST(a_reader_of_args_gets_the_files_notes_and_its_failure_ends_the_reading)
{
    static const struct format failing = {.read_arguments = fail_with_notes};
    struct loaded loaded = load_numbered(2);
    struct entry *entry = entry_of(loaded.loader, "t");
    entry->format = &failing;
    buffer_add(&entry->argument_notes, "noted");
    assert_string_equal(answer_for(loaded, 0), "noted");
    assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){0, 1}, 2), "0:noted");
}

TEST(args_in_bulk_are_right_across_gaps_of_any_length)
{
    enum { STRIDE = 1 << 18 };
    int event_length = (int)strlen(numbered_events(0, 1));
    const int gaps[] = {0, STRIDE - 2 * event_length, STRIDE - event_length - 9, 0, 2 * STRIDE + 9};
    const char *text = "[";
    for (int n = 0; n < 5; n++)
        text = text_printf("%s%s%*s", text, numbered_events(n, 1), gaps[n], "");
    struct loaded loaded = load_text(text_printf("%s%s]", text, numbered_events(5, 1)));
    assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){0, 1, 2, 3, 4, 5}, 6),
                        "0:n=0 1:n=1 2:n=2 3:n=3 4:n=4 5:n=5 ");
    assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){1, 5}, 2), "0:n=1 1:n=5 ");
}

TEST(args_in_bulk_lack_only_an_end_that_stands_far_before_its_beginning)
{
    for (int is_far = 0; is_far < 2; is_far++) {
        struct loaded loaded =
            load_text(text_printf("[%s{'ph':'E','pid':1,'tid':1,'ts':3000,'args':{'e':2}},%*s"
                                  "{'ph':'B','name':'a','pid':1,'tid':1,'ts':2000,'args':{'b':1}}]",
                                  numbered_events(0, 1), is_far ? 1 << 18 : 1 << 17, ""));
        assert_string_equal(bulk_answer_for(loaded, (uint32_t[]){0, 1}, 2),
                            is_far ? "0:n=0 1:b=1 " : "0:n=0 1:b=1 e=2 ");
    }
}

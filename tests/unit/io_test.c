#include "../support/testing.h"

#include <proftop/io/output.h>
#include <proftop/io/source.h>
#include <proftop/io/spool.h>

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const atomic_bool never;

static struct buffer sample_text(void)
{
    struct random random = {7, 0};
    true_slices slices = random_slices(&random, 8000);
    struct buffer text = {0};
    write_trace(&random, &slices, false, &text);
    vector_free(&slices);
    until_test_ends(text.data, free);
    return text;
}

static void check_rereading(const char *path, const struct inflater *inflater, struct buffer text)
{
    struct error error;
    struct random random = {1, 0};
    struct source *source = source_create(path, &(struct source_options){true, inflater, 100000});
    struct stream *stream = source_open(source, &never, &error);
    char *out = until_test_ends(allocate(text.length + 1, 1), free);
    size_t length = 0;
    while (stream->state != STREAM_ENDED)
        length += stream_read(stream, out + length, MIN(text.length + 1 - length, (size_t)50000));
    assert_int_equal(length, text.length);
    assert_memory_equal(out, text.data, length);
    assert_int_equal(stream_problem(stream), NO_ATOM);
    stream_close(stream);
    for (int round = 0; round < 12; round++) {
        size_t offset = random_below(&random, text.length - 100);
        stream = source_reopen_at(source, offset, &never, &error);
        assert_int_equal(stream_read(stream, out, 100), 100);
        assert_memory_equal(out, text.data + offset, 100);
        stream_close(stream);
    }
    source_release(source);
}

TEST(every_wrapping_gives_the_same_text_from_any_offset)
{
    struct buffer text = sample_text();
    write_bytes("plain", text.data, text.length);
    write_gzip("once", text.data, text.length);
    write_gzip("twice", read_file("once")->data, read_file("once")->length);
    write_gzip("joined", text.data, 1000);
    write_gzip("rest", text.data + 1000, text.length - 1000);
    append_bytes("joined", read_file("rest")->data, read_file("rest")->length);
    static const char *const paths[] = {"plain", "once", "twice", "joined"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        check_rereading(paths[i], &zlib_inflater, text);
        check_rereading(paths[i], fastest_inflater(), text);
    }
}

TEST(a_cut_gzip_keeps_what_came_before)
{
    struct buffer text = sample_text();
    write_gzip("whole", text.data, text.length);
    write_bytes("cut", read_file("whole")->data, read_file("whole")->length / 2);
    const struct run *run = load("cut");
    assert_int_equal(run->files.items[0].status, FILE_PARTIAL);
    assert_in_range(run->slice_count, 3000, 5000);
    assert_contains(warnings_of(run), "gzip");
}

TEST(utf16_is_read_without_a_warning)
{
    const char *json = "[{\"ph\":\"X\",\"name\":\"\xe9\",\"ts\":1,\"dur\":2}]";
    write_bytes("wide", "\xff\xfe", 2);
    for (const char *at = json; *at; at++)
        append_bytes("wide", (char[]){*at, 0}, 2);
    const struct run *run = load("wide");
    assert_int_equal(host_row(run, "é").sums.total_ns, 2 * US);
    assert_string_equal(warnings_of(run), "");
}

TEST(a_spool_gives_back_what_it_was_given)
{
    struct buffer text = sample_text();
    struct random random = {2, 0};
    struct spool *spool = spool_create();
    for (size_t at = 0, size; at < text.length; at += size) {
        size = random_below(&random, 70000);
        size = MIN(size, text.length - at);
        spool_append(spool, text.data + at, size);
    }
    for (int round = 0; round < 30; round++) {
        char out[500];
        size_t offset = random_below(&random, text.length),
               got = spool_read(spool, offset, out, sizeof out);
        assert_true(got > 0);
        assert_memory_equal(out, text.data + offset, got);
    }
    spool_destroy(spool);
}

TEST(a_folder_with_loops_and_strangers_is_read_once)
{
    write_json_file("run/deep/er/any name", "[{'ph':'X','name':'a','ts':1,'dur':2}]");
    write_json_file("run/config.json", "{'lr': 0.1}");
    write_bytes("run/empty", "", 0);
    assert_int_equal(symlink("..", "run/deep/loop"), 0);
    assert_int_equal(mkfifo("run/pipe", 0600), 0);
    const struct run *run = load("run");
    assert_int_equal(run->files.count, 4);
    assert_int_equal(host_row(run, "a").sums.count, 1);
    assert_string_equal(warnings_of(run), "");
}

/* Ends a child in the middle of writing, by the signal or else by exit(), and returns its status.
 */
static int interrupt_output(int signal_number)
{
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        struct buffer text = {0};
        struct output *output = output_open("out/trace.json", false, &(struct error){""});
        if (!output)
            _exit(1);
        buffer_add(&text, "[");
        output_write(output, &text);
        if (signal_number)
            raise(signal_number);
        exit(0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

TEST(an_interrupted_output_leaves_nothing_behind)
{
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP, 0};
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction inherited = {0};
        sigaction(signals[i], NULL, &inherited);
        assert_int_equal(mkdir("out", 0777), 0);
        int status = interrupt_output(signals[i]);
        assert_int_equal(WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                         inherited.sa_handler == SIG_IGN ? 0 : signals[i]);
        assert_int_equal(rmdir("out"), 0);
    }
}

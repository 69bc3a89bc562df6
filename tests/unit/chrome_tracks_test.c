/* The names, devices and order of a Chrome trace's tracks. */
#include "../support/chrome_draft.h"

#define PLAIN(ids) SLICE("", "a", ids, "")
#define HOST_OP(name, ids) SLICE("cpu_op", name, ids, "")
#define KERNEL(ids) SLICE("kernel", "k", ids, "")
#define LABELS(process, text) METADATA("process_labels", IDS(process, 0), "'labels':'" text "'")

static const char *tracks_of(const char *events)
{
    return chrome_tracks(&read_chrome_events(events)->draft);
}

TEST(tracks_are_named_by_metadata_or_else_by_their_ids)
{
    assert_string_equal(
        tracks_of(JOINED(PLAIN(IDS(1, 0)), PLAIN(IDS(1, 1)), PLAIN(IDS(2, 1)), PLAIN(IDS(2, -1)),
                         PLAIN("'pid':'p','tid':'t'"), PLAIN("'pid':'','tid':''"),
                         METADATA("process_name", IDS(1, 1), "'name':'job  ','other':'x'"),
                         THREAD(1, 1, "worker 1 "), THREAD(2, 1, "  "), THREAD(2, 5, "unused"),
                         METADATA("other_name", IDS(1, 0), "'name':'x'"),
                         METADATA("thread_colour", IDS(1, 0), "'colour':'x'"))),
        "thread 1/0: thread 0 in job\n"
        "thread 1/1: worker 1 in job\n"
        "thread 2/1: thread 1 in process 2\n"
        "thread 2/-1: thread -1 in process 2\n"
        "thread p/t: t in p\n"
        "thread /: thread in process\n");
}

TEST(pytorchs_threads_are_named_by_what_they_run)
{
    assert_string_equal(
        tracks_of(JOINED(HOST_OP("a", IDS(1, 1)), HOST_OP("ProfilerStep#1", IDS(1, 2)),
                         HOST_OP("autograd::engine::evaluate_function: A", IDS(1, 2)),
                         HOST_OP("autograd::engine::evaluate_function: A", IDS(1, 3)),
                         HOST_OP("torch::autograd::AccumulateGrad", IDS(1, 4)),
                         HOST_OP("gloo:barrier", IDS(1, 5)), HOST_OP("a", IDS(1, 6)),
                         THREAD(1, 1, "x"), THREAD(1, 3, "x"), THREAD(1, 6, "own"))),
        "thread 1/1: main in process 1\n"
        "thread 1/2: main in process 1\n"
        "thread 1/3: backward in process 1\n"
        "thread 1/4: backward in process 1\n"
        "thread 1/5: gloo in process 1\n"
        "thread 1/6: own in process 1\n");
}

TEST(a_device_is_named_by_a_numbered_label_or_else_by_its_process)
{
    static const char *const cases[][2] = {
        {KERNEL(IDS(3, 3)), "stream 3/3: stream 3 in process 3 device=GPU 3\n"},
        {KERNEL(IDS(3, -1)) LABELS(3, "XPU 12 "),
         "stream 3/-1: device in process 3 device=XPU 12\n"},
        {KERNEL(IDS(3, 7)) LABELS(3, "GPU7"), "stream 3/7: stream 7 in process 3 device=GPU 3\n"},
        {KERNEL(IDS(3, 7)) LABELS(3, "a GPU"), "stream 3/7: stream 7 in process 3 device=GPU 3\n"},
        {KERNEL("'pid':'card'"), "stream card/0: stream 0 in card device=card\n"},
        {KERNEL("'pid':'[a] 2'"), "stream [a] 2/0: stream 0 in [a] 2 device=GPU 2\n"},
        {KERNEL(IDS(3, 7)) METADATA("process_name", IDS(3, 0), "'name':'p','pid_raw':1"),
         "stream 3/7: stream 7 in p device=GPU 1\n"},
        {SLICE("overhead", "a", IDS(3, 7), "") LABELS(3, "GPU 1"),
         "notes 3/7: thread 7 in process 3\n"},
        {SLICE("cuda_sync", "a", IDS(3, 7), "") PLAIN(IDS(3, 7)),
         "notes 3/7: stream 7 in process 3 device=GPU 3\nthread 3/7: thread 7 in process 3\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(tracks_of(cases[i][0]), cases[i][1]);
}

TEST(tracks_go_by_sort_index_or_id_with_text_last_and_pytorchs_main_thread_first)
{
    static const struct {
        const char *events;
        int64_t process_order, thread_order;
    } cases[] = {
        {PLAIN(IDS(4, 5)), 4, 5},
        {PLAIN("'pid':'a','tid':'b'"), INT64_MAX, INT64_MAX},
        {PLAIN(IDS(4, 5)) METADATA("process_sort_index", IDS(4, 5), "'sort_index':-2"), -2, 5},
        {PLAIN(IDS(4, 5)) METADATA("thread_sort_index", IDS(4, 5), "'sort_index':9"), 4, 9},
        {PLAIN(IDS(4, 5)) METADATA("thread_sort_index", IDS(4, 5), "'sort_index':1e18"), 4, 5},
        {PLAIN(IDS(4, 5)) METADATA("thread_weight", IDS(4, 5), "'weight':9"), 4, 5},
        {PLAIN(IDS(4, 5)) THREAD(4, 5, "main"), 4, 5},
        {KERNEL(IDS(4, 5)) THREAD(4, 5, "main"), 4, 5},
        {HOST_OP("a", IDS(4, 5)), 4, 5},
        {HOST_OP("a", IDS(4, 4)), 4, INT64_MIN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct track *track = read_chrome_events(cases[i].events)->draft.tracks.items;
        assert_int_equal(track->process_order, cases[i].process_order);
        assert_int_equal(track->thread_order, cases[i].thread_order);
    }
}

TEST(lightnings_steps_get_a_track_beside_each_thread)
{
    const struct draft *draft =
        &read_chrome_events(
             JOINED(HOST_OP("[pl][module]a", IDS(1, 1)), HOST_OP("ProfilerStep#1", IDS(1, 1)),
                    HOST_OP("ProfilerStep#2", IDS(1, 2)), HOST_OP("ProfilerStep#3", IDS(1, 1))))
             ->draft;
    assert_string_equal(chrome_slices(draft), "[pl][module]a 10..15 thread 1/1\n"
                                              "ProfilerStep#1 10..15 steps 1/1\n"
                                              "ProfilerStep#2 10..15 steps 1/2\n"
                                              "ProfilerStep#3 10..15 steps 1/1\n");
    assert_string_equal(chrome_tracks(draft), "thread 1/1: main in process 1\n"
                                              "thread 1/2: main in process 1\n"
                                              "steps 1/1: steps in process 1\n"
                                              "steps 1/2: steps in process 1\n");
    for (size_t i = 0; i < draft->ops.count; i++)
        assert_int_equal(op_has(&draft->ops.items[i], HAS_NO_SELF_TIME), i > 0);
}

/* Telling apart the ranks that a tool has joined into one file. */
#include "../support/chrome_draft.h"

#define HOST_OP(name, process) SLICE("cpu_op", name, IDS(process, 1), "")
#define CALL(name, process, id) SLICE("cuda_runtime", name, IDS(process, 1), "'correlation':" #id)
#define WORK(name, stream, id) SLICE("kernel", name, IDS(0, stream), "'correlation':" #id)
#define STRAY(name, stream) SLICE("kernel", name, IDS(0, stream), "")
#define READING(name, process) \
    EVENT("C", "'name':'" name "','pid':" #process ",'ts':1,'args':{'':1}")
#define TWO_RANKS PROCESS(1, "rank 0") PROCESS(2, "rank 1")

/* "RANK NAME: its slices and series;" for each worker. */
static const char *shares_of(const char *events)
{
    const struct reader *reader = read_chrome("rank7.json", text_printf("[%s]", events));
    struct buffer *out = padded_json("");
    vector_each (draft, &reader->closed) {
        buffer_printf(out, "%d %s:", (int)draft->identity.rank, atom_text(draft->identity.name));
        for (size_t i = 0; i < draft->count; i++)
            buffer_printf(out, " %s", atom_text(draft->ops.items[draft->op[i]].name));
        vector_each (counter, &draft->counters)
            if (counter->readings.count)
                buffer_printf(out, " %s", atom_text(counter->name));
        buffer_add(out, ";");
    }
    assert_int_equal(reader->facts.rank, reader->closed.count ? NO_RANK : 7);
    assert_int_equal(reader->draft.count == 0, reader->closed.count > 0);
    return out->data;
}

TEST(a_process_gives_its_rank_in_its_name_or_metadata)
{
    static const struct {
        const char *metadata;
        int rank;
    } cases[] = {
        {PROCESS(2, "RANK 12 - GPU"), 12},
        {PROCESS(2, "rank0: python"), 0},
        {PROCESS(2, "job (rank=3)"), 3},
        {PROCESS(2, "a_Rank_-4"), 4},
        {METADATA("process_labels", IDS(2, 0), "'rank':5"), 5},
        {METADATA("process_name", IDS(2, 0), "'name':'rank 1','rank':6"), 6},
        {METADATA("process_labels", IDS(2, 0), "'rank':-1"), NO_RANK},
        {PROCESS(2, "frank 1"), NO_RANK},
        {PROCESS(2, "ranks"), NO_RANK},
        {PROCESS(2, "python"), NO_RANK},
        {THREAD(2, 1, "rank 1"), NO_RANK},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            shares_of(
                text_printf(JOINED(PROCESS(1, "rank 9"), HOST_OP("a", 1), HOST_OP("b", 2), "%s"),
                            cases[i].metadata)),
            cases[i].rank == NO_RANK ? "" : text_printf("9 : a;%d : b;", cases[i].rank));
}

static const char *tagged(const char *first, const char *second)
{
    return shares_of(text_printf(SLICE("cpu_op", "a", "'pid':'%s'", "")
                                     SLICE("cpu_op", "b", "'pid':'%s'", ""),
                                 first, second));
}

TEST(a_tag_on_a_process_id_names_its_worker)
{
    assert_string_equal(tagged("[TP03] 1", "[TP12] 1"), "3 TP03: a;12 TP12: b;");
    assert_string_equal(tagged("[TP0-DP0] 1", "[TP0-DP1] 1"), "-1 TP0-DP0: a;-1 TP0-DP1: b;");
    assert_string_equal(tagged("[rank 4] 1", "[ranks] 1"), "4 rank 4: a;-1 ranks: b;");
    assert_string_equal(tagged("[TPU] 1", "[DP1] 1"), "-1 TPU: a;-1 DP1: b;");
    assert_string_equal(tagged("[TP1] 1", "[rank1] 2"), "");
    assert_string_equal(tagged("[a] 1", "[a] 2"), "");
    assert_string_equal(tagged("[a]1", "[b]1"), "");
    assert_string_equal(tagged("a] 1", "b] 1"), "");
}

TEST(without_names_each_process_that_runs_steps_is_a_worker)
{
    assert_string_equal(shares_of(JOINED(HOST_OP("ProfilerStep#1", 1), HOST_OP("a", 3),
                                         SLICE("cpu_op", "ProfilerStep#2", "'pid':'p'", ""))),
                        "-1 process 1: ProfilerStep#1;-1 p: a ProfilerStep#2;");
    assert_string_equal(shares_of(JOINED(HOST_OP("ProfilerStep#1", 1), HOST_OP("ProfilerStep#2", 1),
                                         HOST_OP("a", 2))),
                        "");
    assert_string_equal(shares_of(JOINED(PROCESS(1, "rank 0"), HOST_OP("ProfilerStep#1", 1),
                                         HOST_OP("ProfilerStep#1", 2))),
                        "");
}

TEST(only_pytorchs_traces_are_split_by_rank)
{
    assert_string_equal(
        shares_of(JOINED(TWO_RANKS, SLICE("", "a", IDS(1, 1), ""), SLICE("", "b", IDS(2, 1), ""))),
        "");
}

TEST(a_series_goes_to_its_rank_or_else_to_the_first)
{
    assert_string_equal(shares_of(JOINED(TWO_RANKS, HOST_OP("a", 1), READING("x", 2),
                                         READING("y", 3), READING("z", 1))),
                        "0 : a y z;1 : x;");
}

TEST(device_work_goes_to_the_rank_of_the_nearest_call_with_its_id)
{
    assert_string_equal(shares_of(JOINED(TWO_RANKS, CALL("a9", 1, 9), CALL("a5", 1, 5),
                                         WORK("k", 7, 5), WORK("l", 7, 8), WORK("m", 7, 9),
                                         CALL("b8", 2, 8), CALL("b5", 2, 5), WORK("n", 7, 5))),
                        "0 : a9 a5 k m;1 : l b8 b5 n;");
    assert_string_equal(
        shares_of(JOINED(TWO_RANKS, CALL("a", 1, 5), WORK("tie", 7, 5), CALL("b", 2, 5))),
        "0 : a tie;1 : b;");
    assert_string_equal(
        shares_of(JOINED(TWO_RANKS, PROCESS(0, "rank 1"), CALL("a", 1, 5), WORK("named", 7, 5))),
        "0 : a;1 : named;");
}

TEST(device_work_with_no_call_goes_with_its_neighbours)
{
    assert_string_equal(
        shares_of(JOINED(TWO_RANKS, CALL("a", 1, 1), CALL("b", 2, 2), STRAY("before_k", 7),
                         WORK("k", 7, 1), STRAY("before_l", 7), STRAY("alone", 8), WORK("l", 7, 2),
                         WORK("after_l", 7, 3), HOST_OP("c", 1), STRAY("last", 9))),
        "0 : a before_k k c last;1 : b before_l alone l after_l;");
}

TEST(a_file_of_over_4096_ranks_is_read_as_one)
{
    struct buffer *events = padded_json("");
    for (int rank = 0; rank <= 4096; rank++)
        buffer_printf(events, SLICE("cpu_op", "a", "'pid':'[TP%d] 1'", ""), rank);
    const struct reader *reader = read_chrome_events(events->data);
    assert_int_equal(reader->closed.count, 0);
    assert_string_equal(
        chrome_warnings(reader),
        "it merges over 4096 ranks, which is past the limit, so they are read as one\n");
}

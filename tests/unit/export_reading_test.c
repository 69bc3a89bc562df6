/* Reading what `proftop export` writes, in both of its versions. */
#include "../support/chrome_draft.h"

#define SAYS(name, args) METADATA("proftop_" name, IDS(0, 0), args)
#define EXPORT(number) SAYS("export", "'version':" #number)
#define NAMED "'row_name':'a','label':'a','row_label':'a'"
#define HOST_OP SAYS("op", NAMED ",'side':'host','track':'thread'")
#define DEVICE_OP SAYS("op", NAMED ",'side':'device','track':'stream'")

static const struct draft *declared(int version, const char *args)
{
    return &read_chrome_events(text_printf(JOINED(SAYS("export", "'version':%d"), SAYS("op", "%s"),
                                                  SLICE("op0", "a", IDS(1, 35), "")),
                                           version, args))
                ->draft;
}

TEST(an_exported_op_reads_back_with_every_field)
{
    const struct draft *draft = declared(
        2, "'row_name':'r','label':'l','row_label':'rl','category':'c','shape':'[[1,2]]',"
           "'types':'int8','mode':'eval','group':'g','flops':512,'bytes_accessed':64,"
           "'side':'python','role':'control flow','phase':'forward','kernel_kind':'embedding',"
           "'data_type':'bool','traits':'repeats newer comes_from_pytorch','step':12,"
           "'arriving_rank':3,'collective':'send','group_size':8,'peer':5,'bytes':99,"
           "'track':'python'");
    assert_string_equal(
        chrome_ops(draft),
        "a (c): python control flow +repeats +comes_from_pytorch label=l row=r "
        "row_label=rl phase=forward kernel=embedding mode=eval step=12 rank=3 "
        "shapes=[[1, 2]] types=int8 type=bool collective=send group=g size=8 peer=5 "
        "bytes=99 flops=512 accessed=64\n");
    assert_string_equal(chrome_tracks(draft), "python 1/2: thread 35 in process 1 +overlaps\n");
}

TEST(what_an_export_says_wrongly_reads_as_the_nearest_that_fits)
{
    static const char *const cases[][2] = {
        {NAMED ",'side':'newer','role':'newer'", "device operator"},
        {NAMED ",'bytes':-1,'flops':-1,'step':4500000000000000000", "device operator"},
        {NAMED ",'peer':0,'arriving_rank':1e12", "device operator rank=2147483647 peer=0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(chrome_op(declared(2, cases[i][0])->ops.items), cases[i][1]);
}

TEST(the_numbers_of_a_version_1_export_keep_their_meaning)
{
    static const char *const cases[][2] = {
        {NAMED ",'side':1,'role':7,'phase':1,'number':4", "host step phase=backward step=4 rank=4"},
        {NAMED ",'side':99,'role':99,'phase':99", "none arrival phase=optimizer"},
        {NAMED ",'side':2,'role':-1,'merges':1", "python operator +merges_with_parent"},
        {NAMED ",'any_thread':1,'repeats':0", "device operator +stalls_every_thread"},
        {NAMED ",'repeats':1,'warm_up':1", "device operator +repeats +compiles"},
        {"'side':1,'row_name':'_compile.a','label':'a','row_label':'a'",
         "host operator +compiles row=_compile.a"},
        {"'side':0,'row_name':'_compile.a','label':'a','row_label':'a'",
         "device operator row=_compile.a"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(chrome_op(declared(1, cases[i][0])->ops.items), cases[i][1]);
    assert_string_equal(chrome_tracks(declared(1, "'track':3")),
                        "python 1/35: thread 35 in process 1 +overlaps\n");
}

TEST(an_exported_track_is_on_the_device_that_its_process_names)
{
    assert_string_equal(chrome_tracks(declared(2, "'track':'notes'")),
                        "notes 1/2: thread 35 in process 1 +overlaps\n");
    assert_string_equal(chrome_tracks(declared(2, "'track':'notes','on_device':1")),
                        "notes 1/2: stream 35 in process 1 device=process 1 +overlaps\n");
    const struct reader *reader = read_chrome_events(JOINED(
        EXPORT(2), DEVICE_OP, METADATA("process_name", IDS(1, 0), "'name':'p','device':'TPU'"),
        METADATA("thread_name", IDS(1, 16), "'name':'t','device':'other'"),
        SLICE("op0", "a", IDS(1, 16), "")));
    assert_string_equal(chrome_tracks(&reader->draft), "stream 1/1: t in p device=TPU +overlaps\n");
}

TEST(an_exported_slice_names_its_op_by_its_last_category)
{
    struct buffer *events = padded_json(EXPORT(2));
    for (int op = 0; op <= 10; op++)
        buffer_printf(events, SAYS("op", NAMED ",'step':%d"), 100 + op);
    buffer_add(events,
               JOINED(SLICE("op1,x,op10", "a", IDS(1, 1), ""), SLICE("op2", "a", IDS(1, 1), ""),
                      SLICE("op11", "a", IDS(1, 1), ""), SLICE("no3", "a", IDS(1, 1), "")));
    assert_string_equal(chrome_ops(&read_chrome_events(events->data)->draft),
                        "a (): device operator step=110\n"
                        "a (): device operator step=102\n"
                        "a (op11): host operator\n"
                        "a (no3): host operator\n");
}

#define AMOUNTS "'proftop_bytes':1,'proftop_device_ns':2,'proftop_amount':3"

TEST(exported_amounts_are_bytes_on_a_device_and_time_on_the_host)
{
    static const char *const heads[] = {EXPORT(2) HOST_OP DEVICE_OP,
                                        EXPORT(1) SAYS("op", "'side':1") SAYS("op", "'side':0")};
    for (int old = 0; old < 2; old++) {
        const struct draft *draft =
            &read_chrome_events(
                 text_printf(
                     JOINED("%s", SLICE("op0", "a", IDS(1, 1), AMOUNTS),
                            SLICE("op1", "b", IDS(1, 1), AMOUNTS ",'proftop_early':1"),
                            SLICE("op1", "b", IDS(1, 1),
                                  "'proftop_bytes':0,'proftop_early':0,'bytes':7,'correlation':1,"
                                  "'Input Dims':[[1]],'Input type':['int']")),
                     heads[old]))
                 ->draft;
        assert_true(draft->device_times.count == 1 && draft->device_times.items[0].slice == 0);
        assert_int_equal(draft->device_times.items[0].amount, old ? 3 : 2);
        assert_true(draft->sizes.count == 1 && draft->sizes.items[0].slice == 1);
        assert_int_equal(draft->sizes.items[0].amount, old ? 3 : 1);
        for (size_t slice = 0; slice < 3; slice++)
            assert_int_equal(draft->where[slice] & ~WHERE_OFFSET, slice == 1 ? WHERE_EARLY : 0);
        assert_int_equal(draft->launched.count, 0);
        assert_int_equal(draft->ops.count, 2);
    }
}

TEST(each_take_of_an_export_is_a_draft_of_its_own)
{
    const struct reader *reader = read_chrome(
        "rank3.json",
        JOINED("[", EXPORT(2), HOST_OP,
               SAYS("take",
                    "'worker':'w','rank':2,'from_ns':1700000000000000001,"
                    "'to_ns':1700000000000000003,'world_size':8,'shares_worker':1,"
                    "'device_model':'A','device_memory':10,'peak_flops':20,'peak_bandwidth':30"),
               SLICE("op0", "a", IDS(1, 0), ""),
               SAYS("take", "'rank':-7,'from_ns':5,'to_ns':5,'world_size':4,'device_model':'B',"
                            "'device_memory':1,'peak_flops':2,'peak_bandwidth':3"),
               SLICE("op0", "b", IDS(1, 0), "")));
    assert_int_equal(reader->closed.count, 1);
    const struct draft *first = reader->closed.items, *second = &reader->draft;
    struct span kept = {1700000000000000001, 1700000000000000003};
    assert_string_equal(chrome_slices(first), "a 10..15 thread 1/0\n");
    assert_string_equal(chrome_slices(second), "b 10..15 thread 1/0\n");
    assert_true(first->identity.rank == 2 && first->identity.name == atom_from("w"));
    assert_true(second->identity.rank == NO_RANK && second->identity.name == NO_ATOM);
    assert_true(span_equals(first->kept, kept) && span_equals(first->recording, kept) &&
                span_equals(first->continues, kept));
    assert_true(span_equals(second->kept, NO_SPAN) && span_equals(second->recording, NO_SPAN));

    struct file_facts facts = reader->facts;
    assert_true(facts.is_export && facts.shares_worker);
    assert_int_equal(facts.rank, NO_RANK);
    assert_int_equal(facts.world_size, 8);
    assert_string_equal(atom_text(facts.device_model), "A");
    assert_true(facts.device_memory == 10 && facts.peak_flops == 20 && facts.peak_bandwidth == 30);
    assert_false(read_chrome_events(EXPORT(2) SAYS("take", ""))->facts.shares_worker);
}

TEST(an_export_warns_if_it_is_newer_or_mixes_ranks)
{
    static const char *const cases[][2] = {
        {"'version':2,'workers':2", ""},
        {"'version':1,'workers':1", ""},
        {"'version':1,'workers':2",
         "an export of version 1 does not keep ranks apart, so its steps and findings mix them\n"},
        {"'version':3", "a later proftop exported it, so some of it may be misread\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(
            chrome_warnings(read_chrome_events(text_printf(SAYS("export", "%s"), cases[i][0]))),
            cases[i][1]);
}

#define READING(name) EVENT("C", "'name':'" name "','pid':9,'ts':1,'args':{'value':2}")

TEST(an_exported_metric_describes_the_series_that_follows)
{
    const struct reader *reader = read_chrome_events(
        JOINED(EXPORT(2), SAYS("metric", "'unit':'%','host':'h','interval_ns':1,'limit':100"),
               READING("cpu.util"), SAYS("metric", "'unit':'B'"), READING("alloc.cpu")));
    assert_string_equal(chrome_counters(&reader->draft),
                        "cpu.util of 0 unit=% host=h interval_ns=1 limit=100 +periodic: 2@1\n"
                        "alloc.cpu of 9 unit=B +pool: 2@1\n");
}

TEST(an_exported_flow_has_the_kind_of_its_name_and_may_land_on_notes)
{
    static const char *const names[] = {"launch", "wait", "gradient", "flow", "newer"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct draft *draft =
            &read_chrome_events(text_printf(JOINED(EXPORT(2), SAYS("op", "'track':'notes'"),
                                                   DEVICE_OP, SLICE("op0", "a", IDS(1, 1), ""),
                                                   SLICE("op1", "a", IDS(1, 2), ""),
                                                   EVENT("s", "'name':'%s','ts':1," IDS(1, 1)),
                                                   EVENT("f", "'ts':1," IDS(1, 2))),
                                            names[i]))
                 ->draft;
        assert_int_equal(draft->flow_points.items[0].kind, MIN(i, (size_t)LINK_FLOW));
        assert_int_equal(draft->flow_points.items[0].track, 0);
        assert_int_equal(draft->flow_points.items[1].track, 1);
    }
}

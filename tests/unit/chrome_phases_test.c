/* What each phase of a Chrome trace adds to the draft. */
#include "../support/chrome_draft.h"

#include <string.h>

static const struct draft *draft_of(const char *events)
{
    return &read_chrome_events(events)->draft;
}

TEST(slices_share_an_op_by_name_category_and_shape)
{
    const struct draft *draft =
        draft_of(JOINED(SLICE("c", "a", IDS(1, 2), ""), SLICE("c", "a", IDS(1, 3), ""),
                        SLICE("d", "a", IDS(2, 3), ""), SLICE("c", "", IDS(1, 2), ""),
                        SLICE("c", "a", IDS(1, 2), "'Input Dims':[[1]]"),
                        SLICE("c", "a", IDS(1, 2), "'Input type':['int']"),
                        EVENT("i", "'cat':'c','name':'a','ts':7," IDS(1, 2)),
                        EVENT("b", "'cat':'c','name':'a','ts':7," IDS(1, 2))));
    assert_string_equal(chrome_ops(draft), "a (c): host operator\n"
                                           "a (d): host operator\n"
                                           "(unnamed) (c): host operator\n"
                                           "a (c): host operator shapes=[[1]]\n"
                                           "a (c): host operator\n"
                                           "a (c): none marker\n"
                                           "a (c): none annotation\n");
    assert_string_equal(chrome_slices(draft), "a 10..15 thread 1/2\n"
                                              "a 10..15 thread 1/3\n"
                                              "a 10..15 thread 2/3\n"
                                              "(unnamed) 10..15 thread 1/2\n"
                                              "a 10..15 thread 1/2\n"
                                              "a 10..15 thread 1/2\n"
                                              "a 7..7 instants 1/2\n");
    assert_int_equal(draft->where[0], 1);
    assert_int_equal(draft->tracks.count, 5);
    assert_int_equal(draft->flow_points.count + draft->launches.count + draft->sizes.count, 0);
}

TEST(an_event_that_cannot_be_drawn_is_dropped_with_its_reason)
{
    static const char NO_DURATION[] = "an X event with a missing or negative dur was dropped";
    static const char *const cases[][2] = {
        {"{'ph':'X','ts':1}", NO_DURATION},
        {"{'ph':'X','ts':1,'dur':-0.001}", NO_DURATION},
        {"{'ph':'X','ts':4499999999999999,'dur':0.999}", NO_DURATION},
        {"{'ph':'X','dur':1}", "an event with a missing or impossible ts was dropped"},
        {"{'ts':1,'dur':1}", "an event with no phase was dropped"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct reader *reader = read_chrome_events(cases[i][0]);
        assert_string_equal(chrome_warnings(reader), text_printf("%s (at byte 1)\n", cases[i][1]));
        assert_string_equal(atom_text(reader->loss), cases[i][1]);
        assert_int_equal(reader->draft.count, 0);
    }
    const struct reader *reader = read_chrome_events(
        "{'ph':'X','ts':4499999999999999,'dur':0.998},{'ph':'X','ts':1,'dur':0},{}");
    assert_string_equal(chrome_warnings(reader), "");
    assert_int_equal(reader->draft.count, 2);
}

TEST(phases_that_are_not_shown_are_only_counted)
{
    for (const char *phase = "iIRnTpPODN"; *phase; phase++) {
        const struct reader *reader =
            read_chrome_events(text_printf("{'ph':'%c','name':'a','ts':3}", *phase));
        bool is_shown = !strchr("PODN", *phase);
        assert_string_equal(chrome_slices(&reader->draft), is_shown ? "a 3..3 instants 0/0\n" : "");
        assert_int_equal(reader->facts.skipped_events, !is_shown);
    }
}

TEST(each_repair_of_a_string_has_its_own_warning)
{
    static const char *const cases[][2] = {
        {"a\xff", "invalid UTF-8 was replaced by U+FFFD"},
        {"a\tb", "a string holds raw control bytes"},
        {"a\\q", "a string holds stray backslashes, which are kept as written"},
        {"a'b", "a string holds unescaped quotes, which are kept as written"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct reader *reader =
            read_chrome_events(text_printf(EVENT("i", "'name':'%s','ts':1"), cases[i][0]));
        assert_string_equal(chrome_warnings(reader), text_printf("%s (at byte 1)\n", cases[i][1]));
        assert_int_equal(reader->loss, NO_ATOM);
    }
    assert_string_equal(
        chrome_warnings(read_chrome_events(text_printf(EVENT("i", "'name':'%70000d','ts':1"), 1))),
        "a name of over 64 KiB, which is past the limit, was cut\n");
}

TEST(a_beginning_has_an_op_and_a_track_and_only_a_named_async_end_has_an_op)
{
    static const struct {
        const char *event;
        uint64_t flags;
        bool has_op;
        const char *tracks;
    } cases[] = {
        {"'ph':'B','name':'a'", WHERE_OPENS, true, "thread 1/2: thread 2 in process 1\n"},
        {"'ph':'b','args':{'x':1}", WHERE_OPENS | WHERE_HAS_ARGS, true,
         "async 1/0: async in process 1\n"},
        {"'ph':'S','name':'a'", WHERE_OPENS, true, "async 1/0: async in process 1\n"},
        {"'ph':'E','name':'a','args':{'x':1}", WHERE_HAS_ARGS, false, ""},
        {"'ph':'e','name':'a'", 0, true, ""},
        {"'ph':'F','name':'a'", 0, true, ""},
        {"'ph':'e'", 0, false, ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct draft *draft =
            draft_of(text_printf("{%s,'ts':4," IDS(1, 2) "}", cases[i].event));
        assert_int_equal(draft->edges.count, 1);
        assert_int_equal(draft->edges.items[0].time, 4 * US);
        assert_int_equal(draft->edges.items[0].where, 1 | cases[i].flags);
        assert_int_equal(draft->edges.items[0].op, cases[i].has_op ? 0 : NO_INDEX);
        assert_int_equal(draft->edges.items[0].track, *cases[i].tracks ? 0 : NO_INDEX);
        assert_string_equal(chrome_tracks(draft), cases[i].tracks);
    }
}

TEST(an_end_has_the_key_of_the_beginnings_that_it_may_close)
{
    static const struct {
        const char *begin, *end;
        bool match;
    } cases[] = {
        {"'B','name':'a'", "'E','name':'b'", true},
        {"'B','tid':1", "'E','tid':2", false},
        {"'B','pid':1", "'E','pid':2", false},
        {"'b','id':1,'name':'a','pid':1", "'e','id':1,'name':'b','pid':2", true},
        {"'b','id':1", "'e','id':2", false},
        {"'b','id':1,'cat':'a'", "'e','id':1,'cat':'b'", false},
        {"'b','id2':{'local':1},'pid':1", "'e','id2':{'local':1},'pid':1", true},
        {"'b','id2':{'local':1},'pid':1", "'e','id2':{'local':1},'pid':2", false},
        {"'S','id':1,'name':'a'", "'F','id':1,'name':'a'", true},
        {"'S','id':1,'name':'a'", "'F','id':1,'name':'b'", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct edge *edges =
            draft_of(text_printf("{'ph':%s,'ts':1},{'ph':%s,'ts':2}", cases[i].begin, cases[i].end))
                ->edges.items;
        assert_int_equal(edges[0].key == edges[1].key, cases[i].match);
    }
}

TEST(a_flow_event_gives_one_point_with_its_stage)
{
    static const struct {
        const char *fields;
        enum flow_stage stage;
        bool binds_to_next;
        uint32_t slice;
        enum link_kind kind;
    } cases[] = {
        {"'s'", FLOW_START, false, NO_INDEX, LINK_FLOW},
        {"'t','name':'launch'", FLOW_STEP, false, NO_INDEX, LINK_FLOW},
        {"'f','cat':'async'", FLOW_FINISH, true, NO_INDEX, LINK_FLOW},
        {"'f','bp':'e','cat':'fwdbwd'", FLOW_FINISH, false, NO_INDEX, LINK_GRADIENT},
        {"'X','dur':1,'flow_out':true", FLOW_START, true, 0, LINK_FLOW},
        {"'X','dur':1,'flow_in':true", FLOW_FINISH, true, 0, LINK_FLOW},
        {"'B','flow_in':true,'flow_out':true", FLOW_STEP, true, NO_INDEX, LINK_FLOW},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct draft *draft =
            draft_of(text_printf("{'ph':%s,'ts':4," IDS(1, 2) "}", cases[i].fields));
        const struct flow_point *point = draft->flow_points.items;
        assert_int_equal(draft->flow_points.count, 1);
        assert_int_equal(point->time, 4 * US);
        assert_int_equal(point->stage, cases[i].stage);
        assert_int_equal(point->binds_to_next, cases[i].binds_to_next);
        assert_int_equal(point->slice, cases[i].slice);
        assert_int_equal(point->kind, cases[i].kind);
        assert_string_equal(chrome_tracks(draft), "thread 1/2: thread 2 in process 1\n");
    }
}

TEST(a_flow_lands_on_a_stream_but_not_on_the_notes_beside_one)
{
    const struct draft *draft =
        draft_of(JOINED(SLICE("cuda_sync", "s", IDS(0, 8), ""), SLICE("kernel", "k", IDS(0, 7), ""),
                        EVENT("f", "'ts':1," IDS(0, 7)), EVENT("f", "'ts':1," IDS(0, 8))));
    assert_int_equal(draft->flow_points.items[0].track, 1);
    assert_int_equal(draft->flow_points.items[1].track, 2);
    assert_int_equal(draft->tracks.items[2].kind, TRACK_THREAD);
}

TEST(a_series_is_named_after_its_event_id_and_key)
{
    const struct draft *draft =
        draft_of(JOINED(EVENT("C", "'name':'q','ts':1,'args':{'a':1,'q':2,'b':'x'}"),
                        EVENT("C", "'name':'q','ts':2,'args':{'a':null}"),
                        EVENT("C", "'name':'q','ts':3,'pid':4,'args':{'a':3}"),
                        EVENT("C", "'name':'q','ts':4,'id':7,'args':{'a':4,'value':5}"),
                        EVENT("C", "'name':'r','ts':5,'args':{'':6,'a':7}"),
                        EVENT("C", "'ts':6,'args':{'a':8,'value':9}")));
    assert_string_equal(chrome_counters(draft), "q.a of 0: 1@1 nan@2\n"
                                                "q of 0: 2@1\n"
                                                "q.a of 4: 3@3\n"
                                                "q[7].a of 0: 4@4\n"
                                                "q[7] of 0: 5@4\n"
                                                "r of 0: 6@5\n"
                                                "r.a of 0: 7@5\n"
                                                "a of 0: 8@6\n"
                                                "value of 0: 9@6\n");
}

#define AT_ZERO                                          \
    EVENT("C", "'name':'q','ts':0,'args':{'a':1,'b':2}") \
    EVENT("C", "'name':'r','ts':0,'args':{'c':3}") EVENT("i", "'name':'z','ts':0")
#define ZERO_READINGS "q.a of 0: 1@0\nq.b of 0: 2@0\nr.c of 0: 3@0\n"
#define AFTER_AN_HOUR EVENT("i", "'name':'far','ts':3600000000")

TEST(events_at_zero_are_kept_if_the_trace_starts_near_it)
{
    static const char *const traces[] = {
        AT_ZERO, AT_ZERO EVENT("i", "'ts':3599999999.999") AFTER_AN_HOUR,
        AFTER_AN_HOUR EVENT("i", "'ts':1") AT_ZERO,
        METADATA("process_name", IDS(1, 0), "'name':'/cpu:0 Compute'") AT_ZERO AFTER_AN_HOUR};
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        const struct reader *reader = read_chrome_events(traces[i]);
        assert_string_equal(chrome_counters(&reader->draft), ZERO_READINGS);
        assert_int_equal(reader->draft.count, ((size_t[]){1, 3, 3, 2})[i]);
        assert_string_equal(chrome_warnings(reader), "");
    }
}

TEST(events_at_zero_are_set_aside_if_the_rest_lie_an_hour_on)
{
    const struct reader *reader = read_chrome_events(AT_ZERO AFTER_AN_HOUR);
    assert_string_equal(chrome_counters(&reader->draft), "");
    assert_string_equal(chrome_slices(&reader->draft), "far 3600000000..3600000000 instants 0/0\n");
    assert_string_equal(chrome_warnings(reader), "an event at time zero, far from all the others, "
                                                 "was set aside, 3 times (first at byte 1)\n");
}

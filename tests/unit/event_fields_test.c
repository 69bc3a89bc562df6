/* The fields and args that the scanner takes from one event. */
#include "../support/chrome_draft.h"

#include <proftop/formats/trace_event.h>

#include <string.h>

static void free_batch(void *batch)
{
    event_batch_free(batch);
    free(batch);
}

static const struct event_batch *scanned(const char *fields)
{
    static const struct wanted_arg wanted[] = {
        {"number", ARG_NUMBER}, {"text", ARG_TEXT}, {"quoted", ARG_QUOTED_NUMBER}, {NULL}};
    struct arg_filter filter = {0};
    arg_filter_add(&filter, wanted);
    struct event_batch *batch = until_test_ends(allocate_zeroed(1, sizeof *batch), free_batch);
    const struct buffer *text = padded_json(text_printf("{%s}", fields));
    const char *at = text->data;
    assert_int_equal(available_scanners()[0]->scan_event(&at, at + text->length, 0, &filter, batch),
                     SCAN_DONE);
    return batch;
}

static struct trace_event event_with(const char *fields)
{
    return scanned(fields)->events.items[0];
}

TEST(a_track_id_that_is_no_number_is_text)
{
    assert_int_equal(event_with("'pid':12.0").process, 12);
    assert_int_equal(event_with("'pid':'12'").process, 12);
    static const char *const texts[][2] = {
        {"'12.0'", "12.0"}, {"1e3", "1e3"}, {"5.0e18", "5.0e18"}, {"1.x", "1.x"}, {"'a'", "a"}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(
            atom_text(id_text(event_with(text_printf("'pid':%s", texts[i][0])).process)),
            texts[i][1]);
}

TEST(rare_event_fields_set_their_own_flag_alone)
{
    static const struct {
        const char *fields;
        int flags;
    } cases[] = {{"'flow_in':true", EVENT_FLOW_IN},
                 {"'flow_out':true", EVENT_FLOW_OUT},
                 {"'flow_in':false,'flow_out':false,'other':true", 0},
                 {"'id2':{'local':1}", EVENT_LOCAL_ID},
                 {"'id2':{'global':1}", 0},
                 {"'id2':{}", 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(event_with(cases[i].fields).flags, EVENT_HAS_MEMBERS | cases[i].flags);
}

TEST(an_events_id_includes_its_scope)
{
    uint64_t plain = event_with("'id':7").id, scoped = event_with("'id':7,'scope':'a'").id;
    assert_int_equal(event_with("'id2':{'global':7}").id, plain);
    assert_int_equal(event_with("'scope':'a','id2':{'local':7}").id, scoped);
    assert_int_not_equal(scoped, plain);
    assert_int_not_equal(event_with("'id':7,'scope':'b'").id, scoped);
    assert_int_not_equal(event_with("'id':7,'scope':7").id, 0);
    assert_int_equal(event_with("'id':7,'id2':{}").id, plain);
    assert_int_not_equal(event_with("'bind_id':1").bind_id, event_with("'bind_id':2").bind_id);
}

TEST(only_a_counter_keeps_its_id_as_text)
{
    assert_string_equal(atom_text(event_with("'ph':'C','id':'x'").counter_id), "x");
    assert_int_equal(event_with("'ph':'C'").counter_id, NO_ATOM);
    assert_int_equal(event_with("'ph':'i','id':'x'").counter_id, NO_ATOM);
}

TEST(an_events_phase_decides_which_args_are_kept)
{
    static const char *const cases[][2] = {
        {"X", "number::1 text:a:nan quoted::3 "},
        {"i", "number::1 quoted::3 quoted::4 other::5 "},
        {"C", "number::1 quoted::3 quoted::4 none::nan other::5 "},
        {"M", "number:1:1 number:x:nan text:a:nan quoted:3:3 quoted:4:4 none:null:nan other:5:5 "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct event_batch *batch =
            scanned(text_printf("'args':{'number':1,'number':'x','text':'a','quoted':'3',"
                                "'quoted':4,'none':null,'other':5},'ph':'%s'",
                                cases[i][0]));
        const char *values = "";
        vector_each (value, &batch->values)
            values = text_printf("%s%s:%s:%g ", values, atom_text(value->key),
                                 atom_text(value->text), value->number);
        assert_string_equal(values, cases[i][1]);
        assert_int_equal(batch->events.items[0].value_count, batch->values.count);
    }
}

#include "../support/fed.h"

#include <proftop/base/limits.h>

#define FRAMES "'shared':{'frames':[{'name':'a'},{'name':'b'},{'name':'c'}]}"
#define EVENTS(list) "'unit':'nanoseconds','type':'evented','events':[" list "]"
#define SAMPLES(list, weights) "'unit':'nanoseconds','samples':[" list "],'weights':[" weights "]"
#define OPEN(frame, at) "{'type':'O','frame':" #frame ",'at':" #at "}"
#define CLOSE(frame, at) "{'type':'C','frame':" #frame ",'at':" #at "}"

static struct reader *read_speedscope(const char *text)
{
    return fed_file(&speedscope_format, "profile", fed_text(text));
}

static const char *file_with(const char *profile)
{
    return text_printf("{'profiles':[{'name':'t',%s}]," FRAMES "}", profile);
}

static const char *sound_slices(const char *profile)
{
    struct reader *reader = read_speedscope(file_with(profile));
    assert_string_equal(fed_warnings(reader), "");
    return fed_slices(&reader->draft);
}

TEST(a_speedscope_file_is_told_by_its_schema)
{
    static const char *const others[] = {"see speedscope.app", "{'profiles':[]}",
                                         "{'ph':'X','name':'speedscope.app'}"};
    assert_true(fed_sniff(&speedscope_format, "x", fed_text("{'$schema':'www.speedscope.app/'")));
    for (size_t i = 0; i < COUNT_OF(others); i++)
        assert_false(fed_sniff(&speedscope_format, "x", fed_text(others[i])));
}

TEST(speedscope_frames_of_one_function_are_one_op)
{
    const struct draft *draft =
        &read_speedscope("{'shared':{'frames':[{'name':'f','file':'lib/x.py','line':1},"
                         "{'name':'f','file':'lib/x.py','line':2},{'name':'g','file':null}]},"
                         "'profiles':[{'name':'t'," SAMPLES("[0],[1],[2]", "1,1,1") "}]}")
             ->draft;
    assert_string_equal(fed_slices(draft), "t: lib/x.py: f 0..2\nt: g 2..3\n");
    const struct op *op = &draft->ops.items[0];
    assert_atom_is(op->label, "x.py: f");
    assert_atom_is(op->row_label, "x.py: f");
    assert_atom_is(op->category, "python");
    assert_int_equal(op->side, SIDE_PYTHON);
    assert_int_equal(op->role, ROLE_PYTHON);
    assert_atom_is(draft->ops.items[1].label, "g");
}

TEST(each_speedscope_profile_is_a_track_with_its_own_unit)
{
    static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds", "seconds",
                                        "bytes"};
    const char *text = "junk {" FRAMES ",'profiles':[";
    size_t last_start = 0;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        text = text_printf("%s%s", text, i ? "," : "");
        last_start = strlen(text);
        text = text_printf("%s{'name':'t%zu','unit':'%s','samples':[[0]],'weights':[1.6]}", text, i,
                           units[i]);
    }
    struct reader *reader = read_speedscope(text_printf("%s]}", text));
    assert_string_equal(fed_slices(&reader->draft),
                        "t0: a 0..2\nt1: a 0..1600\nt2: a 0..1600000\nt3: a 0..1600000000\n");
    assert_only_loss(reader, "a profile whose unit is no time was skipped", last_start, 1);
    assert_int_equal(reader->draft.tracks.items[3].kind, TRACK_PYTHON);
    assert_int_equal(reader->draft.tracks.items[3].thread_order, 3);
}

TEST(speedscope_events_close_the_innermost_frame)
{
    const char *nested = EVENTS(
        CLOSE(0, 0) "," OPEN(0, 1) "," OPEN(1, 2) "," OPEN(2, 3) "," CLOSE(2, 4) "," CLOSE(1, 6));
    assert_string_equal(sound_slices(nested), "t: c 3..4\nt: b 2..6\nt: a 1..6\n");
    static const uint64_t order[] = {2, 1, 0};
    assert_memory_equal(read_speedscope(file_with(nested))->draft.where, order, sizeof order);
    assert_string_equal(sound_slices(EVENTS(OPEN(0, 5) "," CLOSE(0, 3))), "t: a 5..5\n");
}

TEST(neighbouring_samples_share_the_slices_of_their_common_frames)
{
    assert_string_equal(sound_slices("'startValue':10," SAMPLES(
                            "[0,1],[0,1,2],[0,2],[0],[],[0,1],[1,1]", "1,2,3,4,5,0,7")),
                        "t: c 11..13\nt: b 10..13\nt: c 13..16\nt: a 10..20\n"
                        "t: b 25..25\nt: a 25..25\nt: b 25..32\nt: b 25..32\n");
    assert_string_equal(sound_slices("'startValue':-5," SAMPLES("[0]", "2,9")), "t: a 0..2\n");
}

TEST(a_bad_speedscope_entry_is_skipped_at_its_offset)
{
    static const struct {
        const char *profile, *bad, *slices;
    } cases[] = {
        {EVENTS(OPEN(0, 1) "," OPEN(3, 2)), OPEN(3, 2), "t: a 1..1\n"},
        {EVENTS(OPEN(0, 1) "," OPEN(-1, 2)), OPEN(-1, 2), "t: a 1..1\n"},
        {EVENTS(OPEN(0, 1) "," OPEN(1, null)), OPEN(1, null), "t: a 1..1\n"},
        {EVENTS(OPEN(0, 1) "," OPEN(1, -4e18)), OPEN(1, -4e18), "t: a 1..1\n"},
        {SAMPLES("[0,1],[0,7,1]", "1,2"), "[0,7", "t: b 0..1\nt: a 0..3\n"},
        {SAMPLES("[0],[1],[2]", "1,-5,2"), "-5", "t: a 0..1\nt: b 1..1\nt: c 1..3\n"},
        {SAMPLES("[0],[1]", "null,2"), "null", "t: a 0..0\nt: b 0..2\n"},
        {SAMPLES("[0],[1]", "1"), "{'name':'t'", "t: a 0..1\n"},
        {SAMPLES("[0],[1],[2]", "1,5e18,1"), "{'name':'t'", "t: a 0..1\nt: b 1..1\n"},
        {"'unit':'seconds','samples':[[0]],'weights':[5e9]", "{'name':'t'", "t: a 0..0\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = file_with(cases[i].profile);
        struct reader *reader = read_speedscope(text);
        assert_only_loss(reader, "an entry with no valid frame or time was skipped",
                         (uint64_t)(strstr(text, cases[i].bad) - text), 1);
        assert_string_equal(fed_slices(&reader->draft), cases[i].slices);
    }
}

TEST(a_cut_speedscope_file_numbers_the_frames_whose_names_are_lost)
{
    struct reader *reader = read_speedscope(
        " {'profiles':[{'name':'t'," SAMPLES("[0,3999999]", "2") "}],'shared':{'fra");
    assert_string_equal(fed_slices(&reader->draft), "t: (frame 3999999) 0..2\nt: (frame 0) 0..2\n");
    assert_only_loss(reader, "the file is cut off", NO_OFFSET, 1);
    assert_int_equal(reader->draft.ops.items[0].side, SIDE_PYTHON);
    assert_int_equal(reader->draft.ops.items[0].role, ROLE_PYTHON);

    reader = read_speedscope("{'profiles':[{" SAMPLES("[4000000],[-1]", "1,1") "}],'sh");
    assert_string_equal(fed_slices(&reader->draft), "");
    assert_contains(fed_warnings(reader), "no valid frame or time was skipped, 2 times");
    assert_only_loss(read_speedscope("no object"),
                     "a speedscope file that is too damaged to be read", NO_OFFSET, 1);
}

TEST(a_speedscope_file_ends_with_its_object_or_at_a_gibibyte)
{
    struct reader *reader = fed_start(&speedscope_format, "profile");
    fed_bytes(&speedscope_format, reader, "{", 1);
    assert_int_equal(speedscope_format.place(reader), INSIDE_A_RECORD);
    fed_bytes(&speedscope_format, reader, "}", 1);
    assert_int_equal(speedscope_format.place(reader), AFTER_THE_END);
    assert_false(reader->is_past_a_limit);
    /* A block that is refused is never looked at. */
    speedscope_format.feed(reader, &(struct buffer){.length = LONGEST_SPEEDSCOPE_FILE - 1}, NULL);
    fed_bytes(&speedscope_format, reader, " ", 1);
    assert_true(reader->is_past_a_limit);
    assert_atom_is(reader->refusal, "a speedscope file of over 1 GiB, which is past the limit");
}

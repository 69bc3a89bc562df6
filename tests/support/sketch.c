#include "sketch.h"

#include <proftop/base/text.h>

#include <string.h>

static const struct {
    const char *name;
    enum side side;
    enum role role;
    trait_set traits;
    enum phase phase;
    enum collective_kind collective;
    const char *mode;
} kinds[] = {
    {"op", SIDE_HOST, ROLE_OPERATOR},
    {"same", SIDE_HOST, ROLE_OPERATOR, TRAIT(MERGES_WITH_PARENT)},
    {"step", SIDE_HOST, ROLE_STEP, TRAIT(OWNS_ALL_LAUNCHES)},
    {"range", SIDE_HOST, ROLE_ANNOTATION, TRAIT(OWNS_ALL_LAUNCHES)},
    {"eval", SIDE_HOST, ROLE_ANNOTATION, .mode = "eval"},
    {"forward", SIDE_HOST, ROLE_ANNOTATION, 0, PHASE_FORWARD},
    {"backward", SIDE_HOST, ROLE_ANNOTATION, 0, PHASE_BACKWARD},
    {"optimizer", SIDE_HOST, ROLE_ANNOTATION, 0, PHASE_OPTIMIZER},
    {"launch", SIDE_HOST, ROLE_LAUNCH, TRAIT(STARTS_A_KERNEL)},
    {"graph", SIDE_HOST, ROLE_LAUNCH, TRAIT(STARTS_A_GRAPH)},
    {"call", SIDE_HOST, ROLE_LAUNCH},
    {"sync", SIDE_HOST, ROLE_SYNC},
    {"move", SIDE_HOST, ROLE_COPY},
    {"load", SIDE_HOST, ROLE_INPUT},
    {"fetch", SIDE_HOST, ROLE_INPUT, TRAIT(STALLS_EVERY_THREAD)},
    {"jit", SIDE_HOST, ROLE_OPERATOR, TRAIT(COMPILES)},
    {"gloo", SIDE_HOST, ROLE_COMMUNICATION},
    {"enqueue", SIDE_HOST, ROLE_COMMUNICATION, TRAIT(ONLY_ENQUEUES)},
    {"fused", SIDE_HOST, ROLE_COMMUNICATION, TRAIT(REPEATS)},
    {"frame", SIDE_PYTHON, ROLE_PYTHON},
    {"builtin", SIDE_PYTHON, ROLE_PYTHON, TRAIT(IS_BUILT_IN)},
    {"item", SIDE_PYTHON, ROLE_SYNC},
    {"profiler", SIDE_PYTHON, ROLE_PYTHON, TRAIT(IS_THE_PROFILER)},
    {"k", SIDE_DEVICE, ROLE_COMPUTE},
    {"tune", SIDE_DEVICE, ROLE_COMPUTE, TRAIT(COMPILES)},
    {"nccl", SIDE_DEVICE, ROLE_COMMUNICATION},
    {"send", SIDE_DEVICE, ROLE_COMMUNICATION, .collective = COLLECTIVE_SEND},
    {"copy", SIDE_DEVICE, ROLE_COPY},
    {"readback", SIDE_DEVICE, ROLE_COPY, TRAIT(COPIES_TO_HOST)},
    {"loop", SIDE_DEVICE, ROLE_CONTROL},
    {"region", SIDE_DEVICE, ROLE_ANNOTATION},
    {"pass", SIDE_DEVICE, ROLE_STEP},
    {"infeed", SIDE_DEVICE, ROLE_INPUT},
    {"stall", SIDE_DEVICE, ROLE_SYNC},
    {"mark", SIDE_NONE, ROLE_MARKER},
    {"mirror", SIDE_NONE, ROLE_STEP},
    {"shadow", SIDE_NONE, ROLE_INPUT},
    {"echo", SIDE_NONE, ROLE_COMMUNICATION},
    {"tick", SIDE_NONE, ROLE_ARRIVAL},
};

static uint32_t op_named(struct draft *draft, const char *name)
{
    atom known = atom_from(name);
    for (uint32_t op = 0; op < draft->ops.count; op++)
        if (draft->ops.items[op].name == known)
            return op;
    size_t length = strcspn(name, "0123456789"), i = 0;
    while (strlen(kinds[i].name) != length || strncmp(kinds[i].name, name, length) != 0)
        assert_true(++i < COUNT_OF(kinds));
    int32_t number = (int32_t)strtol(name + length, NULL, 10);
    vector_push(&draft->ops, (struct op){known, known, known, known, .side = kinds[i].side,
                                         .role = kinds[i].role, .phase = kinds[i].phase,
                                         .traits = kinds[i].traits,
                                         .mode = kinds[i].mode ? atom_from(kinds[i].mode) : NO_ATOM,
                                         .arriving_rank = number, .step_number = number,
                                         .collective.kind = kinds[i].collective});
    return (uint32_t)draft->ops.count - 1;
}

static uint32_t track_named(struct draft *draft, const char *word)
{
    static const char letters[] = "SNTPIAM";
    atom name = atom_from(word);
    for (uint32_t track = 0; track < draft->tracks.count; track++)
        if (draft->tracks.items[track].name == name)
            return track;
    int number = (int)strtol(word + 1, NULL, 10);
    struct track track = {(enum track_kind)strcspn(letters, (char[]){*word, 0}), 100 + number / 10,
                          number, .name = name};
    if (track.kind == TRACK_STREAM || track.kind == TRACK_NOTES) {
        track.process = number / 10;
        track.device = atom_printf("gpu%d", number / 10);
    }
    vector_push(&draft->tracks, track);
    return (uint32_t)draft->tracks.count - 1;
}

/* Each number follows one character of punctuation. */
static int64_t next_time(char **cursor)
{
    return (int64_t)(strtod(*cursor + 1, cursor) * 1000 + 0.25);
}

static int64_t next_id(char **cursor)
{
    return strtoll(*cursor + 1, cursor, 10);
}

static void add_id(struct draft *draft, uint32_t slice, char *rest)
{
    int64_t id = next_id(&rest);
    if (*rest == '>') {
        int64_t record_id = next_id(&rest);
        vector_push(&draft->waits, (struct event_wait){id, record_id, next_id(&rest), slice});
    } else if (draft->tracks.items[draft->track[slice]].device) {
        vector_push(&draft->launched, (struct correlation){id, slice});
    } else {
        vector_push(&draft->launches, (struct correlation){id, slice});
    }
}

static void add_timed_word(struct sketch *sketch, uint32_t track, char *word)
{
    struct draft *draft = &sketch->draft;
    char *rest = word + strcspn(word, "@");
    *rest = '\0';
    struct span span = {next_time(&rest)};
    span.to = next_time(&rest);
    if (strcmp(word, "window") == 0) {
        sketch->window = span;
    } else if (strcmp(word, "recording") == 0) {
        draft->recording = span;
    } else if (strcmp(word, "kept") == 0) {
        draft->kept = span;
    } else {
        uint32_t slice =
            draft_add_slice(draft, track, op_named(draft, word), span, draft->count + 1);
        if (*rest)
            add_id(draft, slice, rest);
    }
}

void sketch_more(struct sketch *sketch, const char *text)
{
    char *rest = until_test_ends(duplicate_string(text), free);
    uint32_t track = NO_INDEX;
    while (rest) {
        char *word = strsep(&rest, " ");
        if (ends_with(word, ":"))
            track = track_named(&sketch->draft, word);
        else if (starts_with(word, "steps="))
            sketch->draft.step_name = atom_from(word + strlen("steps="));
        else if (*word)
            add_timed_word(sketch, track, word);
    }
}

static void destroy_sketch(void *memory)
{
    struct sketch *sketch = memory;
    if (sketch->segment)
        sealed_release((struct sealed){sketch->segment, sketch->detail});
    draft_free(&sketch->draft);
    vector_free(&sketch->warnings);
    buffer_free(&sketch->said);
    free(sketch);
}

struct sketch *sketch_of(const char *text)
{
    struct sketch *sketch = until_test_ends(allocate_zeroed(1, sizeof *sketch), destroy_sketch);
    draft_init(&sketch->draft);
    sketch->window = NO_SPAN;
    sketch_more(sketch, text);
    return sketch;
}

void seal_sketch(struct sketch *sketch)
{
    struct sealed sealed = segment_seal(&sketch->draft, &sketch->warnings);
    sketch->segment = sealed.segment;
    sketch->detail = sealed.detail;
    if (span_equals(sketch->window, NO_SPAN))
        sketch->window = sealed.segment->recorded;
}

struct sketch *sealed_sketch(const char *text)
{
    struct sketch *sketch = sketch_of(text);
    seal_sketch(sketch);
    return sketch;
}

struct op *sketched_op(struct sketch *sketch, const char *name)
{
    size_t count = sketch->draft.ops.count, op = op_named(&sketch->draft, name);
    assert_true(op < count);
    return &sketch->draft.ops.items[op];
}

const char *op_name(const struct sketch *sketch, uint32_t op)
{
    return op == NO_INDEX ? "-" : atom_text(sketch->segment->ops.items[op].name);
}

const char *slice_name(const struct sketch *sketch, uint32_t slice)
{
    return op_name(sketch, slice == NO_INDEX ? NO_INDEX : sketch->detail->op[slice]);
}

uint32_t slice_named(const struct sketch *sketch, const char *name)
{
    uint32_t slice = 0;
    while (strcmp(slice_name(sketch, slice), name) != 0)
        assert_true(++slice < sketch->detail->count);
    return slice;
}

const char *in_us(int64_t ns)
{
    return text_printf("%.12g", (double)ns / 1000);
}

const char *span_in_us(struct span span)
{
    return text_printf("%s-%s", in_us(span.from), in_us(span.to));
}

void say(struct sketch *sketch, const char *pattern, ...)
{
    buffer_add(&sketch->said, sketch->said.length ? ", " : "");
    BUFFER_ADD_ARGUMENTS(&sketch->said, pattern);
}

void say_warnings(struct sketch *sketch)
{
    vector_each (warning, &sketch->warnings) {
        say(sketch, "%s", "");
        warning_describe(warning, &sketch->said);
    }
}

const char *description(struct sketch *sketch, describer *describe)
{
    buffer_free(&sketch->said);
    describe(sketch);
    return text_printf("%s", buffer_text(&sketch->said));
}

void check_examples(describer *describe, const struct example *examples, size_t count)
{
    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        const char *got = description(sealed_sketch(examples[i].sketch), describe);
        if (strcmp(got, examples[i].wanted) != 0) {
            print_error("%s\n    wanted %s\n       got %s\n", examples[i].sketch,
                        examples[i].wanted, got);
            wrong++;
        }
    }
    assert_int_equal(wrong, 0);
}

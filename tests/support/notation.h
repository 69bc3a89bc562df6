/* Builds a draft from a line of text, so that the model is tested without any reader.
 *
 *     T1: step4@0-50 launch@0-5#1 S1: k@10-20.5#1
 *
 * A word with a colon chooses the track: Thread, Python, Stream, Notes, Instants, Async or Marks of
 * steps. Tracks from 10 up are of a second process or device. Any other word is a slice, with its
 * times in microseconds. notation.c lists the ops; digits after a name make another op of that
 * kind. A slice's offset is its place among the slices, from 1.
 *
 *     #1       the id that ties a launch to its work
 *     #4>3,1   call 4 waits for what stream 1 was given before call 3
 *
 * window@, recording@ and kept@ set those spans, and steps=NAME is --step-name. */
#pragma once

#include "testing.h"

struct notation {
    struct draft draft;
    struct span window; /* once sealed, all that was recorded unless one is given */
    struct segment *segment;
    struct detail *detail;
    warning_list warnings;
    struct buffer said;
};

/* Both last until the test ends. */
struct notation *notation_of(const char *text);
struct notation *sealed_notation(const char *text);
void notation_more(struct notation *notation, const char *text);
void seal_notation(struct notation *notation);
/* In the draft; it must be there. */
struct op *notated_op(struct notation *notation, const char *name);

/* Of a sealed notation; "-" for NO_INDEX. */
const char *op_name(const struct notation *notation, uint32_t op);
const char *slice_name(const struct notation *notation, uint32_t slice);
uint32_t slice_named(const struct notation *notation, const char *name);
const char *in_us(int64_t ns);
const char *span_in_us(struct span span);

/* Adds an item to a list with commas. */
void say(struct notation *notation, const char *pattern, ...) PRINTF_LIKE(2, 3);
void say_warnings(struct notation *notation);

typedef void describer(struct notation *notation);

/* What `describe` says. */
const char *description(struct notation *notation, describer *describe);

struct example {
    const char *notation, *wanted;
};

/* Seals each notation, and reports all whose description is not the wanted one. */
#define assert_examples(describe, examples) check_examples(describe, examples, COUNT_OF(examples))
void check_examples(describer *describe, const struct example *examples, size_t count);

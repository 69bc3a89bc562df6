/* Lenient JSON, read in place. Text must be followed by BUFFER_PADDING readable bytes, and a zero
 * at its end. An answer other than SCAN_NEEDS_MORE never changes when the text grows. */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/buffer.h>

#include <stdbool.h>

enum scan_result { SCAN_DONE, SCAN_NEEDS_MORE, SCAN_BAD, SCAN_TOO_DEEP };

enum json_kind { JSON_WORD, JSON_STRING, JSON_ESCAPED_STRING, JSON_OBJECT, JSON_ARRAY };

enum repair {
    REPAIR_UTF8 = 1,
    REPAIR_CONTROL = 2,
    REPAIR_BACKSLASH = 4,
    REPAIR_QUOTE = 8,
};

/* A string's text leaves out its quotes. Numbers, true, null and NaN are all words. */
struct json_value {
    const char *text;
    size_t length;
    enum json_kind kind;
};

/* Reads `"key": value` at `*cursor`, and moves past it. With a NULL `value`, stops
 * before the value. */
enum scan_result json_read_member(const char **cursor, const char *end, struct json_value *key,
                                  struct json_value *value);
/* Steps through an object that has been scanned whole. `*cursor` starts as NULL. */
bool json_next_member(struct json_value object, const char **cursor, struct json_value *key,
                      struct json_value *value);
bool json_next_element(struct json_value array, const char **cursor, struct json_value *value);
/* An empty word when the object lacks it. */
struct json_value json_member(struct json_value object, const char *name);
/* Reads the whole value at `text`, which is an object or an array. */
enum scan_result json_read_container(const char *text, const char *end, struct json_value *value);

/* Cuts the container at `start` back to its last whole value, and closes what is open there. */
void json_close_cut_text(struct buffer *text, size_t start);

/* The length of the valid escape at a backslash, or 0. */
size_t json_escape_length(const char *text);
const char *json_skip_space(const char *text);
/* Compares the text as it is written, without decoding escapes. */
bool json_is(struct json_value value, const char *text);
/* Strings are unescaped and repaired. Other values keep their text, with spaces collapsed. */
void json_append_text(struct buffer *out, struct json_value value);
atom json_atom(struct json_value value);
/* Quoted numbers count. */
bool json_number(struct json_value value, double *number);

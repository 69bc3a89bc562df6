/* The JSON lexer, compiled once per instruction set. The includer defines:
 *   SCANNING      attributes for each function
 *   VECTOR_BYTES  how many bytes are compared at once
 *   byte_vector   that many signed bytes
 *   first_match   the index of a comparison's first true byte, or VECTOR_BYTES
 * Each function returns the position after what it read, or NULL. */
#pragma once

#include <proftop/base/limits.h>
#include <proftop/base/text.h>
#include <proftop/formats/json.h>

#include <string.h>

#define HOT static inline SCANNING __attribute__((always_inline))
#define COLD static SCANNING __attribute__((noinline))

struct scan {
    const char *end;
    bool starved;
    unsigned repairs;
    int depth;
};

HOT const char *give_up(struct scan *scan, const char *at)
{
    scan->starved = at >= scan->end;
    return NULL;
}

HOT byte_vector load_bytes(const char *at)
{
    byte_vector bytes;
    memcpy(&bytes, at, sizeof bytes);
    return bytes;
}

/* Bytes are signed, so "below a space" also catches all that is not ASCII. */
HOT const char *string_stop(const char *at)
{
    for (;; at += VECTOR_BYTES) {
        byte_vector bytes = load_bytes(at);
        unsigned index = first_match((bytes == '"') | (bytes == '\\') | (bytes < ' '));
        if (index < VECTOR_BYTES)
            return at + index;
    }
}

/* Setting bit 5 folds square brackets into curly ones. */
HOT const char *word_stop(const char *at)
{
    for (;; at += VECTOR_BYTES) {
        byte_vector bytes = load_bytes(at),
                    folded = bytes | ' '; // NOLINT(bugprone-narrowing-conversions)
        unsigned index = first_match((bytes <= '"') | (bytes == ',') | (bytes == ':') |
                                     (folded == '{') | (folded == '}'));
        if (index < VECTOR_BYTES)
            return at + index;
    }
}

/* A lone space is a branch, which is predicted, and not arithmetic, which is waited for. */
HOT const char *skip_space(const char *at)
{
    if (at[0] == ' ' && at[1] > ' ')
        return at + 1;
    if (*at > ' ')
        return at;
    for (;; at += VECTOR_BYTES) {
        byte_vector bytes = load_bytes(at);
        unsigned index =
            first_match((bytes != ' ') & (bytes != '\n') & (bytes != '\r') & (bytes != '\t'));
        if (index < VECTOR_BYTES)
            return at + index;
    }
}

enum quote_meaning { QUOTE_CLOSES, QUOTE_IS_TEXT, QUOTE_ENDS_A_KEY, QUOTE_UNDECIDED };

/* PyTorch does not escape quotes in names, so what follows a quote decides what it is. */
COLD enum quote_meaning judge_quote(const struct scan *scan, const char *quote, bool in_array)
{
    const char *next = skip_space(quote + 1);
    if (*next == ':')
        return next > quote + 1 || next[1] != ':' ? QUOTE_ENDS_A_KEY : QUOTE_IS_TEXT;
    if (*next == (in_array ? ']' : '}') || (*next == ',' && in_array))
        return QUOTE_CLOSES;
    if (*next == ',') {
        next = skip_space(next + 1);
        if (*next == '"' || *next == '}')
            return QUOTE_CLOSES;
    }
    return next >= scan->end ? QUOTE_UNDECIDED : QUOTE_IS_TEXT;
}

/* Steps over a backslash, control byte or non-ASCII character. */
COLD const char *step_over_special(const struct scan *scan, const char *at, unsigned *repairs)
{
    if (*at == '\\') {
        /* A bare Windows path may end in a backslash. */
        bool ends_path = at[1] == '"' && *repairs & REPAIR_BACKSLASH &&
                         judge_quote(scan, at + 1, false) == QUOTE_CLOSES;
        if (json_escape_length(at) && !ends_path)
            return at + 2;
        *repairs |= REPAIR_BACKSLASH;
        return at + 1;
    }
    uint32_t code;
    size_t length = utf8_decode(at, &code);
    if (!length)
        *repairs |= REPAIR_UTF8;
    else if (code < ' ')
        *repairs |= REPAIR_CONTROL;
    return at + MAX(length, 1);
}

COLD const char *scan_odd_string(struct scan *scan, const char *at, bool in_array,
                                 struct json_value *value)
{
    unsigned repairs = 0;
    for (;; at = string_stop(at)) {
        if (!*at)
            return give_up(scan, at);
        if (*at != '"') {
            at = step_over_special(scan, at, &repairs);
            value->kind = JSON_ESCAPED_STRING;
            continue;
        }
        enum quote_meaning meaning = judge_quote(scan, at, in_array);
        if (meaning == QUOTE_CLOSES)
            break;
        if (meaning != QUOTE_IS_TEXT)
            return give_up(scan, meaning == QUOTE_UNDECIDED ? scan->end : skip_space(at + 1) + 1);
        repairs |= REPAIR_QUOTE;
        at++;
    }
    scan->repairs |= repairs;
    value->length = (size_t)(at - value->text);
    return at + 1;
}

HOT const char *scan_string(struct scan *scan, const char *at, bool in_array,
                            struct json_value *value)
{
    const char *stop = string_stop(++at);
    *value = (struct json_value){at, (size_t)(stop - at), JSON_STRING};
    if (*stop == '"' && stop[1] == ',' && *skip_space(stop + 2) == '"')
        return stop + 1;
    struct json_value odd = *value; /* a copy, so that `value` can stay in registers */
    at = scan_odd_string(scan, stop, in_array, &odd);
    *value = odd;
    return at;
}

COLD const char *odd_key_stop(struct scan *scan, const char *at)
{
    for (; *at && *at != '"'; at = string_stop(at))
        at = step_over_special(scan, at, &scan->repairs);
    return at;
}

/* Reads `"key":` and the space after it. */
HOT const char *scan_key(struct scan *scan, const char *at, struct json_value *key)
{
    if (*at != '"')
        return give_up(scan, at);
    const char *stop = string_stop(++at);
    *key = (struct json_value){at, 0, JSON_STRING};
    if (*stop != '"') {
        key->kind = JSON_ESCAPED_STRING;
        stop = odd_key_stop(scan, stop);
        if (!*stop)
            return give_up(scan, stop);
    }
    key->length = (size_t)(stop - at);
    at = stop[1] == ':' ? stop + 1 : skip_space(stop + 1);
    return *at == ':' ? skip_space(at + 1) : give_up(scan, at);
}

/* A word may be empty, and in an object may hold a decimal comma. */
HOT const char *scan_word(const char *at, bool in_array, struct json_value *value)
{
    const char *stop = word_stop(at);
    if (!in_array && *stop == ',' && stop[1] >= '0' && stop[1] <= '9')
        stop = word_stop(stop + 1);
    *value = (struct json_value){at, (size_t)(stop - at), JSON_WORD};
    return stop;
}

COLD const char *scan_container(struct scan *scan, const char *at, struct json_value *value);

HOT const char *scan_value(struct scan *scan, const char *at, bool in_array,
                           struct json_value *value)
{
    if (*at == '"')
        return scan_string(scan, at, in_array, value);
    if (*at != '{' && *at != '[')
        return scan_word(at, in_array, value);
    struct json_value container = {at, 0, JSON_OBJECT};
    at = scan_container(scan, at, &container);
    *value = container;
    return at;
}

/* After a value: returns the next member or the closing bracket. */
HOT const char *scan_separator(struct scan *scan, const char *at, char closer)
{
    if (*at != ',')
        at = skip_space(at);
    if (*at == ',')
        return skip_space(at + 1);
    return *at == closer ? at : give_up(scan, at);
}

COLD const char *scan_container(struct scan *scan, const char *at, struct json_value *value)
{
    const char *start = at;
    bool is_array = *at == '[';
    char closer = is_array ? ']' : '}';
    if (++scan->depth > DEEPEST_NESTING)
        return give_up(scan, at);
    for (at = skip_space(at + 1); *at != closer;) {
        struct json_value inner;
        if (!is_array)
            at = scan_key(scan, at, &inner);
        at = at ? scan_value(scan, at, is_array, &inner) : NULL;
        at = at ? scan_separator(scan, at, closer) : NULL;
        if (!at)
            return NULL;
    }
    scan->depth--;
    *value =
        (struct json_value){start, (size_t)(at + 1 - start), is_array ? JSON_ARRAY : JSON_OBJECT};
    return at + 1;
}

HOT enum scan_result scan_failure(const struct scan *scan)
{
    if (scan->depth > DEEPEST_NESTING)
        return SCAN_TOO_DEEP;
    return scan->starved ? SCAN_NEEDS_MORE : SCAN_BAD;
}

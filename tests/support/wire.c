#include "wire.h"

#include <proftop/base/crc32c.h>

#include <string.h>

static void put_varint(struct buffer *out, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        buffer_append(out, &(char){(char)(value | 0x80)}, 1);
    buffer_append(out, &(char){(char)value}, 1);
}

static void put_checked(struct buffer *out, const char *bytes, size_t length)
{
    uint32_t crc = crc32c(bytes, length), masked = (crc >> 15 | crc << 17) + 0xa282ead8;
    buffer_append(out, bytes, length);
    buffer_append(out, (const char *)&masked, sizeof masked);
}

static const char *put_all(struct wire *wire, struct buffer *out, const char *text);

static const char *put_nested(struct wire *wire, struct buffer *out, const char *text)
{
    struct buffer inner = {0};
    bool is_record = *text == '[';
    size_t first_mark = wire->mark_count;
    text = put_all(wire, &inner, text + 1);
    assert_int_equal(*text, is_record ? ']' : '}');
    uint64_t length = inner.length;
    if (is_record)
        put_checked(out, (const char *)&length, sizeof length);
    else
        put_varint(out, length);
    for (size_t i = first_mark; i < wire->mark_count; i++)
        wire->marks[i] += out->length;
    (is_record ? put_checked : buffer_append)(out, buffer_text(&inner), length);
    buffer_free(&inner);
    return text + 1;
}

static const char *put_field(struct wire *wire, struct buffer *out, const char *text)
{
    char *rest;
    uint64_t tag = strtoull(text, &rest, 10) << 3;
    assert_int_equal(*rest, ':');
    text = rest + 1;
    if (*text == '{') {
        put_varint(out, tag | 2);
        return put_nested(wire, out, text);
    }
    if (*text == '\'') {
        size_t length = strcspn(text + 1, "'");
        put_varint(out, tag | 2);
        put_varint(out, length);
        buffer_append(out, text + 1, length);
        return text + length + 2;
    }
    if (*text == 'd') {
        put_varint(out, tag | 1);
        buffer_append(out, (const char *)&(double){strtod(text + 1, &rest)}, sizeof(double));
    } else if (*text == 'f') {
        put_varint(out, tag | 5);
        buffer_append(out, (const char *)&(float){strtof(text + 1, &rest)}, sizeof(float));
    } else {
        put_varint(out, tag);
        put_varint(out, strtoull(text, &rest, 0));
    }
    return rest;
}

static const char *put_raw(struct buffer *out, const char *text)
{
    for (text++; *text != '>'; text += 2) {
        char digits[] = {text[0], text[1], '\0'};
        buffer_append(out, &(char){(char)strtol(digits, NULL, 16)}, 1);
    }
    return text + 1;
}

static const char *put_all(struct wire *wire, struct buffer *out, const char *text)
{
    while (*text && *text != '}' && *text != ']') {
        if (*text == '^') {
            assert_true(wire->mark_count < COUNT_OF(wire->marks));
            wire->marks[wire->mark_count++] = out->length;
        }
        if (*text == '^' || *text == ' ')
            text++;
        else if (*text == '<')
            text = put_raw(out, text);
        else
            text = (*text == '[' ? put_nested : put_field)(wire, out, text);
    }
    return text;
}

static void free_wire(void *wire)
{
    buffer_free(&((struct wire *)wire)->bytes);
    free(wire);
}

struct wire *wire_of(const char *pattern, ...)
{
    struct wire *wire = until_test_ends(allocate_zeroed(1, sizeof *wire), free_wire);
    struct buffer text = {0};
    BUFFER_ADD_ARGUMENTS(&text, pattern);
    buffer_add(&wire->bytes, "");
    assert_int_equal(*put_all(wire, &wire->bytes, buffer_text(&text)), '\0');
    buffer_free(&text);
    return wire;
}

#include "event_text.h"

#include <proftop/base/text.h>

#include <cJSON.h>
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

static void add_json(struct buffer *out, cJSON *value)
{
    char *text = cJSON_PrintUnformatted(value);
    if (!text)
        out_of_memory();
    buffer_add(out, text);
    cJSON_free(text);
    cJSON_Delete(value);
}

void add_text(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    add_json(out, cJSON_CreateString(text));
    buffer_add(out, ",");
}

void add_microseconds(struct buffer *out, const char *key, int64_t ns)
{
    buffer_printf(out, "\"%s\":%s%" PRId64 ".%03d,", key, ns < 0 ? "-" : "",
                  (int64_t)llabs(ns / 1000), abs((int)(ns % 1000)));
}

void begin_metadata(struct buffer *out, const char *name, uint32_t process, uint32_t thread)
{
    buffer_printf(out, ",\n{\"ph\":\"M\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"args\":{", name,
                  process, thread);
}

void end_event(struct buffer *out)
{
    if (out->data[out->length - 1] == ',')
        buffer_resize(out, out->length - 1);
    buffer_add(out, "}}");
}

void add_known_text(struct buffer *out, const char *key, const char *text)
{
    if (*text)
        add_text(out, key, text);
}

void add_known_integer(struct buffer *out, const char *key, int64_t value)
{
    if (value)
        buffer_printf(out, "\"%s\":%" PRId64 ",", key, value);
}

void add_rank(struct buffer *out, int64_t rank)
{
    if (rank != NO_RANK)
        buffer_printf(out, "\"rank\":%" PRId64 ",", rank);
}

void add_known_number(struct buffer *out, const char *key, double value)
{
    if (value > 0 && isfinite(value))
        buffer_printf(out, "\"%s\":%.15g,", key, value);
}

/* cJSON also takes 01, 1. and raw control bytes, which other readers refuse. */
static bool is_strict_json(const char *text)
{
    cJSON *parsed = cJSON_ParseWithOpts(text, NULL, true);
    bool is_strict = parsed && (unsigned char)*text < 0x80, in_string = false;
    cJSON_Delete(parsed);
    for (const char *at = text; is_strict && *at; at++) {
        bool starts_number = at == text || strchr("[,: -", at[-1]);
        if (in_string && *at == '\\')
            at++;
        else if (*at == '"')
            in_string = !in_string;
        else if ((unsigned char)*at < ' ')
            is_strict = false;
        else if (!in_string && *at == '.')
            is_strict = !starts_number && isdigit((unsigned char)at[1]);
        else if (!in_string && *at == '0' && starts_number && isdigit((unsigned char)at[1]))
            is_strict = at - text >= 2 && tolower((unsigned char)at[-2]) == 'e' && at[-1] == '-';
    }
    return is_strict;
}

void add_arguments(struct buffer *out, const argument_list *arguments)
{
    vector_each (argument, arguments) {
        if (starts_with(argument->key, "proftop_"))
            continue;
        add_json(out, cJSON_CreateString(argument->key));
        buffer_add(out, ":");
        add_json(out, is_strict_json(argument->value) ? cJSON_CreateRaw(argument->value)
                                                      : cJSON_CreateString(argument->value));
        buffer_add(out, ",");
    }
}

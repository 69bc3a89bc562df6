/* One event's args, read again from the file when someone asks. */
#include "chrome.h"

#include <proftop/base/limits.h>

enum { FIRST_READ = 4096 };

static char *text_of(struct json_value value)
{
    struct buffer text = {0};
    buffer_append(&text, "", 0);
    json_append_text(&text, value);
    return text.data;
}

static void add_members(struct json_value object, argument_list *arguments)
{
    struct json_value key, value;
    for (const char *cursor = NULL; json_next_member(object, &cursor, &key, &value);)
        vector_push(arguments, (struct argument){text_of(key), text_of(value)});
}

bool chrome_read_arguments(const struct argument_query *query, argument_list *arguments,
                           struct error *error)
{
    struct buffer text = {0};
    struct json_value event, key, value;
    enum scan_result result = SCAN_NEEDS_MORE;
    for (size_t wanted = FIRST_READ; result == SCAN_NEEDS_MORE && wanted <= LONGEST_JSON_VALUE;
         wanted *= 2) {
        size_t got = stream_read(query->stream, buffer_room(&text, wanted), wanted);
        buffer_resize(&text, text.length + got);
        result = got && *text.data == '{'
                     ? json_read_container(text.data, text.data + text.length, &event)
                     : SCAN_BAD;
    }
    for (const char *cursor = NULL;
         result == SCAN_DONE && json_next_member(event, &cursor, &key, &value);)
        if (json_is(key, "args"))
            add_members(value, arguments);
    buffer_free(&text);
    return result == SCAN_DONE || fail(error, "the event is no longer where it was read");
}

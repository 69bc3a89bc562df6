/* A growable string. A zeroed buffer is empty. */
#pragma once

#include <proftop/base/memory.h>

#include <stdarg.h>

/* Zero bytes kept after the text, so that scanners may load whole vectors past its end. */
enum { BUFFER_PADDING = 64 };

struct buffer {
    char *data;
    size_t length, capacity;
};

/* Returns room for `extra` bytes at the end; buffer_resize then says how much was used. */
char *buffer_room(struct buffer *buffer, size_t extra);
/* A longer length takes in what was written to its room. */
void buffer_resize(struct buffer *buffer, size_t length);
void buffer_append(struct buffer *buffer, const char *bytes, size_t length);
void buffer_add(struct buffer *buffer, const char *text);
void buffer_printf(struct buffer *buffer, const char *pattern, ...) PRINTF_LIKE(2, 3);
void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments)
    PRINTF_LIKE(2, 0);
void buffer_drop_front(struct buffer *buffer, size_t length);
/* Never NULL. */
const char *buffer_text(const struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Inside a printf-like function, appends what its arguments spell. */
#define BUFFER_ADD_ARGUMENTS(buffer, pattern)       \
    do {                                            \
        va_list arguments;                          \
        va_start(arguments, pattern);               \
        buffer_vprintf(buffer, pattern, arguments); \
        va_end(arguments);                          \
    } while (0)

#include <proftop/base/buffer.h>

#include <proftop/base/vector.h>

#include <stdio.h>
#include <string.h>

char *buffer_room(struct buffer *buffer, size_t extra)
{
    size_t needed = buffer->length + extra + BUFFER_PADDING;
    if (!buffer->data || needed > buffer->capacity)
        buffer->data = vector_grow(buffer->data, &buffer->capacity, needed, 1);
    return buffer->data + buffer->length;
}

void buffer_resize(struct buffer *buffer, size_t length)
{
    buffer->length = length;
    memset(buffer_room(buffer, 0), 0, BUFFER_PADDING);
}

void buffer_append(struct buffer *buffer, const char *bytes, size_t length)
{
    if (length)
        memcpy(buffer_room(buffer, length), bytes, length);
    buffer_resize(buffer, buffer->length + length);
}

void buffer_add(struct buffer *buffer, const char *text)
{
    buffer_append(buffer, text, strlen(text));
}

void buffer_vprintf(struct buffer *buffer, const char *pattern, va_list arguments)
{
    char *text;
    int length = vasprintf(&text, pattern, arguments);
    if (length < 0)
        out_of_memory();
    buffer_append(buffer, text, (size_t)length);
    free(text);
}

void buffer_printf(struct buffer *buffer, const char *pattern, ...)
{
    BUFFER_ADD_ARGUMENTS(buffer, pattern);
}

void buffer_drop_front(struct buffer *buffer, size_t length)
{
    if (!length)
        return;
    memmove(buffer->data, buffer->data + length, buffer->length - length);
    buffer_resize(buffer, buffer->length - length);
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

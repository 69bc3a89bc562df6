/* Shortening C++ kernel names, which run to thousands of characters. */
#pragma once

#include <proftop/base/buffer.h>

#include <stdbool.h>

/* Drops the return type, namespaces and parameters, and keeps the most telling template
 * argument. Text that is no C++ signature is copied. */
void cpp_name_shorten(struct buffer *out, const char *name);

struct cpp_word {
    const char *text;
    size_t length;
};

/* Steps `*cursor` to the next identifier or number that is no namespace. */
bool cpp_name_next_word(const char **cursor, struct cpp_word *word);

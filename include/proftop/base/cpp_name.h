/* Reading C++ kernel names, which run to thousands of characters and may be mangled or cut short.
 * These functions take any text, and may be called from several threads at once. */
#pragma once

#include <proftop/base/buffer.h>

#include <stdbool.h>

/* Appends the signature that a mangled name stands for, less any suffix such as ".kd". Other text
 * is appended unchanged. Where GCC's demangler is missing or cannot read the name, the result is an
 * outline: "ns::function<?::Argument, 8>(...)", with "?" for each back-reference. */
void cpp_name_demangle(struct buffer *out, const char *name);

/* Appends a label: the function's name and its most telling template argument, demangled. A
 * wrapper gives way to the kernel that it runs, and a name such as "kernel" keeps its namespace.
 * Text that is no C++ signature is copied. */
void cpp_name_shorten(struct buffer *out, const char *name);

/* Where the function's own name starts in demangled text, or `text` if that is no signature. */
const char *cpp_name_skip_to_function(const char *text);

struct cpp_word {
    const char *text;
    size_t length;
};

/* Steps `*cursor` past the next identifier or number that is no namespace. False at the end. */
bool cpp_name_next_word(const char **cursor, struct cpp_word *word);

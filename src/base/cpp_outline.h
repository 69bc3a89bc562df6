/* A rough reading of mangled names, for those that the demangler cannot take. */
#pragma once

#include <proftop/base/buffer.h>

#include <stdbool.h>

/* Appends the function's qualified name and template arguments, as far as they can be read, in one
 * pass. `mangled` starts with "_Z". Returns false, and appends nothing, if no name follows. */
bool cpp_outline(struct buffer *out, const char *mangled);

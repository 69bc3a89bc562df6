#pragma once

#include <proftop/base/memory.h>

#include <stdbool.h>

struct error {
    char message[400];
};

/* Records the message and returns false, for `return fail(error, ...)`. */
bool fail(struct error *error, const char *pattern, ...) PRINTF_LIKE(2, 3);

/* Damage, repair and doubt: one entry per message, with a count and the first offset. */
#pragma once

#include <proftop/base/atom.h>
#include <proftop/base/buffer.h>
#include <proftop/base/vector.h>

#define NO_OFFSET UINT64_MAX

struct warning {
    atom file; /* NO_ATOM for the run as a whole, and while a reader holds it */
    atom message;
    uint64_t offset, count;
};

typedef VECTOR(struct warning) warning_list;

/* Adds one case. The same message about one file is one warning, with a count. */
void warn(warning_list *warnings, uint64_t offset, const char *message);
void warnings_add(warning_list *warnings, struct warning warning);
void warnings_add_all(warning_list *warnings, const warning_list *more);
/* One line, safe for a terminal. */
void warning_describe(const struct warning *warning, struct buffer *out);

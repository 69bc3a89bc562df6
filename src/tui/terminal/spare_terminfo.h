#pragma once

#include <proftop/base/buffer.h>

#define SPARE_TERMINAL "proftop"

/* Describes what every terminal of today can do, as a value for TERMINFO. It is for machines that
 * do not know the user's terminal. */
void spare_terminfo(struct buffer *out);

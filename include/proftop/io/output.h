/* A file that appears whole or not at all. If a signal or exit() ends the program while it is being
 * written, nothing of it is left. */
#pragma once

#include <proftop/base/buffer.h>
#include <proftop/base/error.h>

struct output;

/* "-" is standard output. A name that ends in .gz is compressed. One file may be open at a
 * time, and `path` must last until it is closed. NULL on failure. */
struct output *output_open(const char *path, bool may_overwrite, struct error *error);
/* Empties `text`. A failure shows when closing. */
void output_write(struct output *output, struct buffer *text);
/* Without `keeps`, it leaves nothing behind, and succeeds. */
bool output_close(struct output *output, bool keeps, struct error *error);

/* The terminal. It is put back as it was on any exit, stop or crash. */
#pragma once

#include "canvas.h"

#include <proftop/base/error.h>

bool terminal_open(bool has_utf8, struct error *error);
void terminal_close(void);
void terminal_size(int *width, int *height);
void terminal_show(const struct canvas *canvas);

/* Sleeps until there is a key, a signal or something to read on `descriptor`. A negative timeout
 * never ends. Returns false once the terminal is gone. */
bool terminal_wait(int descriptor, int timeout_ms);
/* NO_KEY when none is waiting. */
uint32_t terminal_read_key(void);

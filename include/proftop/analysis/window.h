/* Windows as people type them: 1.5s..2s, -30s.., 2s..+100ms, 14:02..14:03, step:3, timestamps. */
#pragma once

#include <proftop/base/error.h>
#include <proftop/model/run.h>

/* Finds a typing mistake before a long load does. */
bool window_check_spelling(const char *text, struct error *error);
/* Steps are looked up in `workers`, which is NULL for all. */
bool window_parse(const struct run *run, const bool *workers, const char *text, struct span *window,
                  struct error *error);

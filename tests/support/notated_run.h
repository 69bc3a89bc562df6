/* Builds a run whose files are notations. */
#pragma once

#include "notation.h"

#define BASE (1700000000 * NS_PER_SECOND)

/* It lasts until the test ends, and has room for 16 files. */
struct run *new_run(void);
struct segment *add_segment(struct run_file *file, struct notation *notation);
/* `text` is NULL for a file with no segment yet. */
struct run_file *add_file(struct run *run, const char *path, int rank, const char *text);
struct run_file *with_base(struct run_file *file, int64_t base);
/* It holds one op of 10 us. */
struct run_file *add_dated_file(struct run *run, const char *path, int rank, int64_t from);
/* Its one reading holds for 10 us. */
struct notation *with_reading(const char *text, int64_t time);
/* Assembles it, and lists the skipped files, then each tile's file, worker and capture. */
const char *assembled(struct run *run);

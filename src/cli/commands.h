/* The commands that need no screen. Each is a file and a row in commands.c. */
#pragma once

#include "options.h"

#include <proftop/analysis/advice.h>

struct question {
    const struct options *options;
    const struct run *run;
    struct scope scope;
};

struct command {
    const char *name, *summary, *examples;
    const char *operands; /* NULL for [PATH...] */
    /* For a command that does more than answer about one run. Returns the exit status. */
    int (*run)(const struct options *options, FILE *out, FILE *errors);
    bool counts_slices; /* so a window needs the slices at its edges in memory */
    void (*answer)(const struct question *question, struct document *document);
};

extern const struct command info_command, ops_command, stats_command, scalars_command,
    record_command;
/* What the viewer prints when its output is no terminal. */
extern const struct command summary_command;
/* Ends with NULL. */
extern const struct command *const commands[];

const struct command *find_command(const char *name);
bool is_for_people(const struct options *options);
void add_window_fact(const struct question *question, struct document *document);
void add_op_table(const struct question *question, struct document *document);

/* Loads, answers and writes to `out`. */
int run_command(const struct command *command, const struct options *options, FILE *out,
                FILE *errors);

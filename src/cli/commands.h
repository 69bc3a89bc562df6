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
    bool copies_slices; /* so all of the window's are needed */
    void (*answer)(const struct question *question, struct document *document);
};

extern const struct command info_command, ops_command, stats_command, scalars_command,
    record_command, steps_command, report_command, diff_command, export_command;

/* Ends with NULL. */
extern const struct command *const commands[];

const struct command *find_command(const char *name);
bool is_for_people(const struct options *options);
struct cell step_part_cell(enum step_part part);
void add_window_fact(const struct question *question, struct document *document);

/* A loaded run, and the part of it that the flags choose. */
struct session {
    struct loader *loader;
    struct run *run;
    bool *workers;
    struct scope scope;
};

/* These print what goes wrong, and return the exit status. */
int session_open(struct session *session, const struct command *command,
                 const struct options *options, FILE *errors);
/* `which` is 0 for the run before, and 1 for the one after. */
int open_diff_side(const struct options *options, int which, struct session *session, FILE *errors);
int write_document(const struct document *document, const struct options *options, FILE *out,
                   FILE *errors);
void session_close(struct session *session);
void warn_of_flags_that_cannot_apply(struct run *run, const struct options *options);
void print_warnings(const warning_list *warnings, size_t most, FILE *errors);

/* Loads, answers and writes to `out`. */
int run_command(const struct command *command, const struct options *options, FILE *out,
                FILE *errors);

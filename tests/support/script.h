/* Writes a small PyTorch trace event by event. Times are in microseconds. */
#pragma once

#include "job.h"

enum { MAIN_THREAD = 99, OTHER_THREAD = 98, STREAM = 7, OTHER_STREAM = 20 };

struct script {
    struct buffer events;
    int last_id; /* of the newest runtime call */
    int process; /* 99 when zero */
    int clock;   /* added to every timestamp */
};

/* `args` is the inside of the object, with single quotes. */
void put_event(struct script *script, const char *category, const char *name, int thread, int at,
               int length, const char *args);
/* These three go on the main thread. */
void put_op(struct script *script, const char *name, int at, int length);
void put_range(struct script *script, const char *name, int at, int length);
void put_frame(struct script *script, const char *name, int at, int length);
void put_step(struct script *script, int number, int at, int length);
/* A runtime call, with the next id. */
void put_call(struct script *script, const char *name, int at, int length);
/* Device work with the newest call's id. A name that starts with Memcpy is a copy. */
void put_work(struct script *script, const char *name, int stream, int at, int length,
              const char *args);
/* A launch of 5 us at `launch_at`, and its kernel. */
void put_kernel(struct script *script, const char *name, int launch_at, int at, int length);
/* Empties the script. A rank below zero names none. */
void save_script(struct script *script, const char *path, int rank);

/* From `proftop report`; 0 if it has no such row. */
double part_of(const char *arguments, const char *name);
double path_time_of(const char *arguments, const char *name);
/* A finding's message and advice; it must exist. */
const char *words_of(const char *arguments, const char *id);
const char *verdict_of(const char *arguments);

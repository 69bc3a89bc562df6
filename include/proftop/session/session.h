/* The experiments that are open at one time, under one memory limit. */
#pragma once

#include <proftop/session/experiment.h>

struct session;

/* It makes room for `experiment_count` of them. A `max_memory` of 0 suits the machine. */
struct session *session_create(uint64_t max_memory, size_t experiment_count);
/* Starts to load one, and returns at once. It lasts as long as the session, and so must its paths.
 *
 * One that keeps slices gets an equal share of the memory that is left. One that keeps only
 * summaries may use all of it while it loads, so wait for it before adding the next. */
struct experiment *session_add(struct session *session, const struct experiment_options *options);
/* Waits for the loaders' threads. `session` may be NULL. */
void session_destroy(struct session *session);

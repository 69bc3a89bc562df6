#pragma once

#include <proftop/base/error.h>
#include <proftop/model/run.h>

/* A flag per worker, for a scope. Fails if no worker has one of the ranks. */
bool workers_of_ranks(const struct run *run, const int64_t *ranks, size_t count, bool *workers,
                      struct error *error);

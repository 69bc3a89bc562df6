/* Files that are compiled into the program, and a way to read one by a path like any other. */
#pragma once

#include <proftop/base/error.h>

#include <sys/stat.h>

struct embedded_file {
    const char *name; /* NULL ends a table */
    const unsigned char *bytes;
    size_t size;
};

/* From now on `path` means that file. There is room for one; call it before any thread reads. */
bool embedded_mount(const struct embedded_file *file, const char *path, struct error *error);
bool path_is_embedded(const char *path);
/* stat and open, which also know the mounted file. */
int path_status(const char *path, struct stat *status);
/* Like open, but also for an embedded path. */
int path_open(const char *path, int flags);

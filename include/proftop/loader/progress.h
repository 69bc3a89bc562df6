#pragma once

#include <proftop/base/units.h>
#include <proftop/loader/loader.h>

/* "reading 42 % of 1.10 GiB, 3 of 64 files" */
struct phrase describe_progress(const struct load_progress *progress);

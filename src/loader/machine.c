/* How much of the machine to take, given that a training job has first claim on it. */
#include "loading.h"

#include <sched.h>
#include <unistd.h>

enum { MOST_THREADS = 8 };

int default_thread_count(void)
{
    cpu_set_t allowed;
    long cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)CLAMP(cores, 1, MOST_THREADS);
}

uint64_t default_memory_budget(void)
{
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 2;
}

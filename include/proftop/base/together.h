/* Two independent pieces of work, side by side where that pays. */
#pragma once

#include <stdbool.h>

typedef void task_function(void *context);

/* Returns when both are done. They run in turn unless `in_parallel`, or if no thread can start. */
void run_together(task_function *first, task_function *second, void *context, bool in_parallel);

#include <proftop/base/together.h>

#include <pthread.h>

struct task {
    task_function *function;
    void *context;
};

static void *run_task(void *argument)
{
    const struct task *task = argument;
    task->function(task->context);
    return NULL;
}

void run_together(task_function *first, task_function *second, void *context, bool in_parallel)
{
    struct task other = {second, context};
    pthread_t thread;
    in_parallel = in_parallel && !pthread_create(&thread, NULL, run_task, &other);
    first(context);
    if (in_parallel)
        pthread_join(thread, NULL);
    else
        second(context);
}

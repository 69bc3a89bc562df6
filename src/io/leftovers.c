#include "leftovers.h"

#include <proftop/base/memory.h>

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* An atom's text is never freed, so a handler on any thread can use it. */
static const char *_Atomic leftover;
static struct sigaction earlier[NSIG];

static void remove_leftover(void)
{
    const char *path = leftover;
    if (path)
        unlink(path);
}

static void on_ending_signal(int number)
{
    remove_leftover();
    sigaction(number, &earlier[number], NULL);
    raise(number);
}

/* Batch systems warn of a time limit with the last three. */
static void catch_endings(void)
{
    static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        int number = endings[i];
        if (sigaction(number, NULL, &earlier[number]) == 0 && earlier[number].sa_handler != SIG_IGN)
            sigaction(number, &(struct sigaction){.sa_handler = on_ending_signal}, NULL);
    }
    atexit(remove_leftover);
}

void remove_if_interrupted(atom path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_endings);
    leftover = path ? atom_text(path) : NULL;
}

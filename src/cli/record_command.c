/* To wrap a job, this process starts a detached sampler and then becomes the job. So the job's
 * input, output, signals and exit status are its own, and nothing that befalls the sampler reaches
 * it. */
#include "commands.h"

#include <proftop/base/decimal.h>
#include <proftop/base/stopwatch.h>
#include <proftop/base/units.h>
#include <proftop/system/recorder.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CANNOT_RUN = 126, NOT_FOUND = 127, START_PATIENCE_MS = 2000 };

struct recorded_job {
    pid_t id;         /* 0 for the host alone */
    const char *mark; /* as for the sampler */
};

static volatile sig_atomic_t is_stopping;

static void stop(int signal_number)
{
    is_stopping = signal_number;
}

/* -1 when no launcher has set one. The innermost launcher comes first. */
static int64_t launcher_value(const char *const *names)
{
    int64_t value;
    for (; *names; names++) {
        const char *text = getenv(*names);
        if (text && digits_to_integer(text, strlen(text), &value) && value >= 0)
            return value;
    }
    return -1;
}

static int64_t rank_from_launcher(void)
{
    return launcher_value((const char *const[]){"RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",
                                                "PMI_RANK", "SLURM_PROCID", NULL});
}

static bool is_first_on_host(void)
{
    return launcher_value((const char *const[]){"LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_RANK",
                                                "MPI_LOCALRANKID", "SLURM_LOCALID", NULL}) <= 0;
}

static int64_t now_in_whole_us(void)
{
    return wall_clock_ns() / 1000 * 1000;
}

/* Readable once the job has ended. Kernels before 5.3 have none, and then the next sample tells. */
static int job_descriptor(pid_t job)
{
#ifdef SYS_pidfd_open
    return job ? (int)syscall(SYS_pidfd_open, job, 0) : -1;
#else
    (void)job;
    return -1;
#endif
}

static void print_warning(const char *message)
{
    fprintf(stderr, "proftop: warning: %s\n", message);
}

/* They are held back but for the wait, so that none is lost just before it. Returns the mask for
 * the wait. Under nohup a hang-up stays ignored. A script's background commands ignore SIGINT too,
 * but scripts stop a recorder with it. */
static sigset_t catch_stopping_signals(void)
{
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    sigset_t caught, while_waiting;
    struct sigaction hang_up;
    sigaction(SIGHUP, NULL, &hang_up);
    sigemptyset(&caught);
    for (size_t i = 0; i < COUNT_OF(stopping); i++) {
        if (stopping[i] == SIGHUP && hang_up.sa_handler == SIG_IGN)
            continue;
        sigaction(stopping[i], &(struct sigaction){.sa_handler = stop}, NULL);
        sigaddset(&caught, stopping[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, &while_waiting);
    return while_waiting;
}

/* True if it is time to stop: the job has ended, or a signal came. */
static bool wait_until(int64_t due_ns, int job_ending, const sigset_t *mask)
{
    struct pollfd ending = {job_ending, POLLIN, 0};
    int64_t now = monotonic_ns(), wait_ns = MAX(due_ns - now, 0);
    ppoll(&ending, 1, &(struct timespec){wait_ns / NS_PER_SECOND, wait_ns % NS_PER_SECOND}, mask);
    return is_stopping || ending.revents;
}

static void sample_until_the_end(struct recorder *recorder, const struct options *options,
                                 struct recorded_job job, int ready)
{
    sigset_t mask = catch_stopping_signals();
    struct sampler *sampler = sampler_create(&(struct sampler_options){
        .of_host = is_first_on_host() || !job.id, .job = job.id, .job_mark = job.mark});
    int job_ending = job_descriptor(job.id);
    bool has_warned_of_writing = false, is_last = false;
    int64_t now, due_ns = monotonic_ns();
    for (;;) {
        struct error error;
        now = now_in_whole_us();
        bool was_written = recorder_append(recorder, sampler_take(sampler, now, is_last), &error);
        if (!was_written && !has_warned_of_writing)
            print_warning(error.message);
        has_warned_of_writing |= !was_written;
        atom problem = sampler_take_problem(sampler);
        if (problem)
            print_warning(atom_text(problem));
        if (ready >= 0)
            close(ready);
        ready = -1;
        if (is_last || sampler_job_has_ended(sampler))
            break;
        due_ns = MAX(due_ns + options->interval_ns, monotonic_ns());
        is_last = wait_until(due_ns, job_ending, &mask);
    }
    recorder_close(recorder, now);
    sampler_destroy(sampler);
    sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* `ready` is closed after the first sample. */
static bool record(const struct options *options, struct recorded_job job, int ready,
                   struct error *error)
{
    struct recorder recorder;
    struct recording_header header = {this_host_name(), wall_clock_ns(), options->interval_ns,
                                      rank_from_launcher(), job.id};
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    if (!recorder_open(&recorder, options->output ? options->output : ".", &header, error))
        return false;
    if (ready < 0 && isatty(STDERR_FILENO))
        fprintf(stderr, "Recording to %s. Ctrl-C stops it.\n", atom_text(recorder.path));
    sample_until_the_end(&recorder, options, job, ready);
    return true;
}

/* It lets go of the job's input and output, so that whoever waits for their end does not wait for
 * it. */
static _Noreturn void become_sampler(const struct options *options, struct recorded_job job,
                                     int ready)
{
    struct error error;
    int nothing = open("/dev/null", O_RDWR);
    setsid();
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    for (int inherited = STDERR_FILENO + 1; inherited < 1024; inherited++)
        if (inherited != ready)
            close(inherited);
    if (!record(options, job, ready, &error))
        fprintf(stderr, "proftop: warning: %s; the job runs unrecorded\n", error.message);
    _exit(0);
}

/* The sampler is a grandchild, so that the job finds no child that it did not start. */
static int wrap(const struct options *options)
{
    /* The name has the id, so that a job inside another keeps both marks. Ids are reused, so the
     * value has the time. */
    struct phrase name = phrase_printf("PROFTOP_JOB_%d", getpid());
    struct phrase value = phrase_printf("%" PRId64, wall_clock_ns());
    struct phrase mark = phrase_printf("%s=%s", name.text, value.text);
    struct recorded_job job = {getpid(), mark.text};
    int ready[2];
    pid_t child = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (child == 0 && fork() == 0)
        become_sampler(options, job, ready[1]);
    if (child == 0)
        _exit(0);
    if (child > 0) {
        waitpid(child, NULL, 0);
        close(ready[1]);
        poll(&(struct pollfd){ready[0], POLLIN, 0}, 1, START_PATIENCE_MS);
    } else {
        fprintf(stderr, "proftop: warning: cannot start the sampler: %s; the job runs unrecorded\n",
                strerror(errno));
    }
    setenv(name.text, value.text, true);
    execvp(options->job_command[0], options->job_command);
    int cause = errno;
    fprintf(stderr, "proftop: cannot run %s: %s\n", options->job_command[0], strerror(cause));
    return cause == ENOENT ? NOT_FOUND : CANNOT_RUN;
}

static int run(const struct options *options, FILE *out, FILE *errors)
{
    struct error error;
    (void)out;
    if (options->job_command)
        return wrap(options);
    if (options->pid && kill(options->pid, 0) != 0 && errno == ESRCH)
        fail(&error, "there is no process %d", options->pid);
    else if (record(options, (struct recorded_job){options->pid, NULL}, -1, &error))
        return EXIT_DONE;
    fprintf(errors, "proftop: %s\n", error.message);
    return EXIT_FAILED;
}

const struct command record_command = {
    .name = "record",
    .operands = "[-- COMMAND...]",
    .summary = "record CPU, memory, disk, network and GPU use",
    .examples = "  proftop record -o run_dir -- python train.py\n"
                "  srun proftop record -o shared_dir -- python train.py\n"
                "  proftop record -o run_dir --pid 4242\n",
    .run = run,
};

/* A job and all its descendants. What a reaped child used moves into its parent's counters, so the
 * sum over the living stays continuous, and covers children that came and went between samples. */
#include "probes.h"

#include <proftop/base/sort.h>

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum { CPU, READ, WRITTEN, TOTALS };

/* Counted from the parent's id, which follows the name and the state. */
enum { PARENT, OWN_TICKS = 10, STARTED = 18, RESIDENT_PAGES = 20, STAT_FIELDS };

/* What `seen` says of an id. */
enum { FIRST_LOOK, NEEDS_ANOTHER_LOOK, LAST_LOOK };

struct status {
    struct process process;
    double resident_bytes;
    bool is_zombie;
};

static bool read_status(struct sampler *sampler, pid_t id, struct status *status)
{
    double fields[STAT_FIELDS];
    const char *text = read_system_file(sampler, "/proc/%d/stat", id),
               *state = text ? strrchr(text, ')') : NULL;
    if (!state || strlen(state) < strlen(") S ") ||
        read_numbers(state + strlen(") S"), fields, STAT_FIELDS) < STAT_FIELDS)
        return false;
    const double *ticks = fields + OWN_TICKS;
    *status =
        (struct status){{id, (pid_t)fields[PARENT], (uint64_t)fields[STARTED], .is_alive = true},
                        fields[RESIDENT_PAGES] * (double)sysconf(_SC_PAGESIZE),
                        state[2] == 'Z'};
    status->process.totals[CPU] =
        (ticks[0] + ticks[1] + ticks[2] + ticks[3]) / (double)sysconf(_SC_CLK_TCK);
    return true;
}

static struct process *member(const struct process_tree *tree, pid_t id)
{
    vector_each (process, &tree->members)
        if (process->id == id)
            return process;
    return NULL;
}

static bool started_before(const struct process *a, const struct process *b, const void *context)
{
    (void)context;
    return a->started < b->started;
}

DEFINE_SORT(sort_by_start, struct process, started_before)

enum kinship { IS_STRANGER, IS_KIN, IS_UNKNOWN };

/* A daemon's parent ends at once, often between two samples, but the daemon keeps the environment
 * that it inherited. That reads as empty while a process is in the middle of exec. */
static enum kinship kinship_by_mark(struct sampler *sampler, pid_t id)
{
    const char *text = read_system_file(sampler, "/proc/%d/environ", id);
    if (!text)
        return IS_STRANGER;
    const char *end = text + sampler->text.length;
    for (const char *variable = text; variable < end; variable += strlen(variable) + 1)
        if (strcmp(variable, sampler->options.job_mark) == 0)
            return IS_KIN;
    return text == end ? IS_UNKNOWN : IS_STRANGER;
}

static enum kinship kinship_of(struct sampler *sampler, const struct process *process)
{
    const struct process_tree *tree = &sampler->tree;
    const struct process *job = member(tree, sampler->options.job);
    if (process->id == getpid() || member(tree, process->id))
        return IS_STRANGER;
    if ((!sampler->round && process->id == sampler->options.job) || member(tree, process->parent))
        return IS_KIN;
    if (!job || !sampler->options.job_mark || process->started < job->started)
        return IS_STRANGER;
    return kinship_by_mark(sampler, process->id);
}

static struct map_key key_of(pid_t id)
{
    return (struct map_key){.a = (uint64_t)id};
}

typedef VECTOR(struct process) process_list;

/* The processes that are still to be looked into, parents first. */
static process_list list_newcomers(struct sampler *sampler, DIR *folder)
{
    struct map seen = {0};
    process_list newcomers = {0};
    for (struct dirent *entry; (entry = readdir(folder));) {
        pid_t id = atoi(entry->d_name);
        uint32_t look = map_get(&sampler->tree.seen, key_of(id));
        struct status status;
        map_put(&seen, key_of(id), look == NO_INDEX ? FIRST_LOOK : LAST_LOOK);
        if (id > 0 && (look == NO_INDEX || look == NEEDS_ANOTHER_LOOK) &&
            read_status(sampler, id, &status))
            vector_push(&newcomers, status.process);
    }
    map_free(&sampler->tree.seen);
    sampler->tree.seen = seen;
    sort_by_start(newcomers.items, newcomers.count, NULL);
    return newcomers;
}

/* Only new ids are looked into, and none at all if the system has made no process since. */
static void adopt_newcomers(struct sampler *sampler)
{
    struct process_tree *tree = &sampler->tree;
    const char *load = read_system_file(sampler, "/proc/loadavg");
    double newest_id = number_after(load ? strrchr(load, ' ') : NULL, " ");
    DIR *folder = newest_id == tree->newest_id ? NULL : opendir(system_path(sampler, "/proc"));
    if (!folder)
        return;
    process_list newcomers = list_newcomers(sampler, folder);
    closedir(folder);
    tree->newest_id = newest_id;
    vector_each (process, &newcomers) {
        enum kinship kinship = kinship_of(sampler, process);
        if (kinship == IS_KIN)
            vector_push(&tree->members, *process);
        if (kinship == IS_UNKNOWN && map_get(&tree->seen, key_of(process->id)) == FIRST_LOOK) {
            map_put(&tree->seen, key_of(process->id), NEEDS_ANOTHER_LOOK);
            tree->newest_id = NAN;
        }
    }
    vector_free(&newcomers);
}

/* Returns its resident bytes. */
static double refresh(struct sampler *sampler, struct process *process)
{
    struct status status;
    process->is_alive =
        read_status(sampler, process->id, &status) && status.process.started == process->started;
    if (process->id == sampler->options.job)
        sampler->tree.has_ended = !process->is_alive || status.is_zombie;
    if (!process->is_alive)
        return 0;
    const char *text = read_system_file(sampler, "/proc/%d/io", process->id);
    if (text || !status.is_zombie) {
        status.process.totals[READ] = number_after(text, "read_bytes:");
        status.process.totals[WRITTEN] = number_after(text, "write_bytes:");
    } else {
        /* Only root can read a zombie's, so the last figures stand. */
        status.process.totals[READ] = process->totals[READ];
        status.process.totals[WRITTEN] = process->totals[WRITTEN];
    }
    *process = status.process;
    return status.resident_bytes;
}

static bool was_reaped_inside(const struct process_tree *tree, const struct process *process)
{
    for (size_t steps = 0; process && !process->is_alive && steps < tree->members.count; steps++)
        process = member(tree, process->parent);
    return process;
}

static void drop_the_dead(struct process_tree *tree)
{
    size_t kept = 0;
    vector_each (process, &tree->members)
        for (int total = 0; total < TOTALS && !was_reaped_inside(tree, process); total++)
            tree->departed[total] += fmax(process->totals[total], 0);
    vector_each (process, &tree->members)
        if (process->is_alive)
            tree->members.items[kept++] = *process;
    tree->members.count = kept;
}

/* A child that is reaped between the reading of its parent and its own makes a dip of one sample.
 */
static double growth_of_total(struct process_tree *tree, int total)
{
    double sum = isnan(tree->members.items[0].totals[total]) ? NAN : tree->departed[total];
    vector_each (process, &tree->members)
        sum += fmax(process->totals[total], 0);
    double growth = sum - tree->highest[total];
    tree->has_dipped[total] = growth < 0 && !tree->has_dipped[total];
    if (!tree->has_dipped[total])
        tree->highest[total] = sum;
    return growth < 0 ? 0 : growth;
}

void probe_job(struct sampler *sampler)
{
    static const char *const names[TOTALS] = {"job.cpu", "job.read", "job.write"};
    struct process_tree *tree = &sampler->tree;
    double resident_bytes = 0;
    adopt_newcomers(sampler);
    tree->has_ended = true;
    vector_each (process, &tree->members)
        resident_bytes += refresh(sampler, process);
    drop_the_dead(tree);
    if (!member(tree, sampler->options.job))
        return;
    for (int total = 0; total < TOTALS; total++)
        add_rate(sampler, names[total], growth_of_total(tree, total));
    if (resident_bytes > 0 && !tree->has_ended)
        add_level(sampler, "job.rss", resident_bytes);
}

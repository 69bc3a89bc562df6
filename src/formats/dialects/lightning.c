/* What PyTorch Lightning's profiler adds to PyTorch's. */
#include "../chrome/chrome.h"

#include <proftop/base/text.h>

#include <string.h>

/* One process writes STAGE-[NAME-][LOCAL_RANK-][Strategy]CLASS.HOOK for each hook that it steps on.
 */
void lightning_read_worker(struct file_facts *facts)
{
    const char *name = atom_text(facts->worker), *hook = strstr(name, "-[Strategy]");
    if (!hook)
        return;
    const char *own = strchr(name, '-') + 1;
    facts->worker =
        own > hook ? atom_from("lightning") : atom_from_bytes(own, (size_t)(hook - own));
    facts->host = NO_ATOM;
}

static bool is_lightning(const struct draft *draft)
{
    vector_each (op, &draft->ops)
        if (starts_with(atom_text(op->name), "[pl]["))
            return true;
    return false;
}

/* Lightning calls step() in the middle of a batch, so each marker lies across the ranges of two.
 * Nested among them, markers would take their children and count the same time twice. */
void lightning_set_steps_apart(struct draft *draft)
{
    if (!is_lightning(draft))
        return;
    struct map apart = {0};
    for (size_t slice = 0; slice < draft->count; slice++) {
        struct op *op = &draft->ops.items[draft->op[slice]];
        if (op->role != ROLE_STEP)
            continue;
        struct track track = draft->tracks.items[draft->track[slice]];
        track.kind = TRACK_STEPS;
        track.name = atom_from("steps");
        struct map_key key = {.a = draft->track[slice]};
        const struct track *own = keyed_item(&draft->tracks, &apart, key, track);
        draft->track[slice] = (uint32_t)(own - draft->tracks.items);
        op->traits |= TRAIT(HAS_NO_SELF_TIME);
    }
    map_free(&apart);
}

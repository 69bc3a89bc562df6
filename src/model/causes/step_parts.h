#pragma once

#include "inquiry.h"

struct splitter {
    const struct inquiry *inquiry;
    struct ledger *ledger;
    struct path_tally *tally;
    struct activity transfers; /* sends and receives */
    bool has_peers;            /* so a host that only waits is waiting for them */
    struct map culprits;       /* into the ledger; stale below `first_culprit` */
    uint32_t first_culprit;
};

void splitter_open(struct splitter *self, const struct inquiry *inquiry, struct ledger *ledger);
/* Fills in the parts, culprits and path of the step's paced span. */
void split_step(struct splitter *self, struct step *step);
void splitter_close(struct splitter *self);

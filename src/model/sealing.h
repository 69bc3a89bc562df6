/* The steps of segment_seal. Until the columns are laid out, slices go by their draft index. */
#pragma once

#include <proftop/model/segment.h>

/* Turns the edges into slices. */
void pair_edges(struct draft *draft, struct rare_facts *rare, warning_list *warnings);

struct nesting {
    uint32_t *order;    /* by track, then by time, parents first */
    uint32_t *parent;   /* NO_INDEX for none */
    uint32_t *position; /* in the final columns */
};

/* Also sets the tracks' lanes and the detail's lane starts. */
struct nesting nest_slices(struct draft *draft, struct detail *detail, warning_list *warnings);
void merge_only_children(struct draft *draft, struct nesting *nesting);

/* Adds the launch links, and returns each slice's amount. */
int64_t *attribute_launches(struct draft *draft, const struct nesting *nesting, link_list *links);
void warn_of_doubtful_device_work(const struct draft *draft, const struct nesting *nesting,
                                  const link_list *launches, warning_list *warnings);
/* After the layout. The points' slices must be final positions. */
void link_flows(struct draft *draft, struct detail *detail);
void index_links(struct detail *detail);

void summarise_times(struct segment *segment, const struct draft *draft);
void summarise_activity(struct segment *segment, const struct draft *draft, const uint32_t *order);
/* After summarise_times. Takes over the draft's counters and scalars. */
void summarise_readings(struct segment *segment, struct draft *draft);

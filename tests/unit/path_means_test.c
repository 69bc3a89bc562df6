/* Summing the critical path and the culprits of several steps. */
#include "../support/sketch.h"

static void add_path(struct sketch *sketch, uint32_t tile, const struct path_share *shares)
{
    struct ledger *ledger = &sketch->segments[tile].ledger;
    struct step *step = sketch_steps(sketch, tile, 1, PARTS(MS));
    step->path.first = (uint32_t)ledger->path.count;
    for (; shares->ns; shares++)
        vector_push(&ledger->path, *shares);
    step->path.end = (uint32_t)ledger->path.count;
}

TEST(the_mean_path_is_by_side_and_name_and_adds_up_after_rounding)
{
    struct sketch *sketch = sketch_of(2, "GPU 0");
    sketch_op(sketch, 0, "mm", (struct op){.side = SIDE_HOST});
    sketch_op(sketch, 0, "mm", (struct op){.side = SIDE_DEVICE});
    sketch_op(sketch, 1, "mm", (struct op){.side = SIDE_DEVICE});
    sketch_op(sketch, 1, "tiny", (struct op){.side = SIDE_DEVICE});
    add_path(sketch, 0,
             (struct path_share[]){{PATH_UNTRACED, 10}, {0, 21}, {1, 60}, {PATH_QUEUED, 10}, {0}});
    add_path(sketch, 0, (struct path_share[]){{0}});
    add_path(sketch, 1, (struct path_share[]){{0, 41}, {1, 1}, {PATH_BETWEEN_OPS, 4}, {0}});
    const struct {
        enum side side;
        const char *name;
        int64_t ns;
    } wanted[] = {{SIDE_DEVICE, "mm", 50},
                  {SIDE_HOST, "mm", 11},
                  {SIDE_DEVICE, "(queued)", 5},
                  {SIDE_HOST, "(untraced)", 5},
                  {SIDE_HOST, "(between ops)", 2}};
    const struct critical_path *path = &diagnosis_of(sketch)->path;
    assert_int_equal(path->ns, 73);
    assert_int_equal(path->rows.count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++) {
        const struct path_row *row = &path->rows.items[i];
        assert_int_equal(row->side, wanted[i].side);
        assert_text(row->name, wanted[i].name);
        assert_int_equal(row->ns, wanted[i].ns);
        assert_int_equal(row->op != NULL, i < 2);
    }
    assert_text(path_row_label(NULL, &path->rows.items[2]), "(queued)");
}

TEST(the_op_most_to_blame_is_summed_by_caller_and_keeps_its_first_longest_time)
{
    struct sketch *sketch = sketch_of(1, "GPU 0");
    uint32_t item = sketch_op(sketch, 0, "item", (struct op){0}),
             log = sketch_op(sketch, 0, "log", (struct op){0});
    const struct span longest[] = {SPAN_MS(1, 2), SPAN_MS(11, 13), SPAN_MS(21, 23)};
    for (size_t i = 0; i < 3; i++) {
        struct step *step = sketch_steps(sketch, 0, 1, PARTS(10 * MS));
        const struct culprit culprits[] = {
            {IDLE_AFTER_SYNC, item, NO_INDEX, 1, 2 * MS, SPAN_MS(0, 1)},
            {IDLE_AFTER_SYNC, item, log, 2, 3 * MS, longest[i]},
            {IDLE_AFTER_SYNC, NO_INDEX, log, 1, 3 * MS, SPAN_MS(0, 3)},
            {IDLE_QUEUED, log, NO_INDEX, 1, 9 * MS, SPAN_MS(0, 9)}};
        for (size_t j = 0; j < COUNT_OF(culprits); j++)
            sketch_culprit(sketch, 0, step, culprits[j]);
    }
    step_row_list rows = rows_to_summarise(&diagnosis_of(sketch)->steps, (struct step_choice){0});
    struct blame blame = most_to_blame(&rows, IDLE_AFTER_SYNC);
    assert_text(blame.op->name, "item");
    assert_text(blame.caller->name, "log");
    assert_int_equal(blame.ns, 3 * MS);
    assert_int_equal(blame.times, 6);
    assert_span(blame.longest, longest[1]);
    assert_int_equal(blame.row->step.number, 11);
    assert_null(most_to_blame(&rows, PART_COPY).op);
    vector_free(&rows);
}

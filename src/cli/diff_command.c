#include "commands.h"

#include <proftop/analysis/diff.h>

enum { DEFAULT_TEXT_ROWS = 20 };

static const struct column step_columns[] = {{"before_ns", NULL, false}, {"after_ns", NULL, false}};
static const struct column part_columns[] = {{"name", "Part", false},
                                             {"idle", NULL, false},
                                             {"before_ns", "Before", false},
                                             {"after_ns", "After", false},
                                             {NULL, "Change", false}};
static const struct column op_columns[] = {
    {"side", "Side", false},
    {"name", "Op", false},
    {"before_ns", "Self before", false},
    {"after_ns", "after", false},
    {NULL, "Change", false},
    {"before_count", "Calls before", false},
    {"after_count", "after", false},
    {"status", "Note", true},
};

static struct cell change_cell(int64_t before_ns, int64_t after_ns)
{
    return number_cell(0, format_change(before_ns, after_ns).text);
}

static size_t most_rows(const struct options *options)
{
    if (options->top > 0)
        return (size_t)options->top;
    bool was_not_given = options->top < 0;
    return was_not_given && options->format == AS_TEXT ? DEFAULT_TEXT_ROWS : SIZE_MAX;
}

static struct cell status_cell(const struct op_change *op)
{
    if (!op->count[BEFORE])
        return text_cell(atom_from("new"));
    if (!op->count[AFTER])
        return text_cell(atom_from("vanished"));
    return unknown_cell();
}

static void add_op(struct table *table, const struct op_change *op)
{
    table_add_row(table, (struct cell[]){
                             text_cell(atom_from(side_names[op->side])),
                             shown_as(text_cell(op->name), atom_text(op->label)),
                             duration_cell(op->self_ns[BEFORE]),
                             duration_cell(op->self_ns[AFTER]),
                             change_cell(op->self_ns[BEFORE], op->self_ns[AFTER]),
                             integer_cell(op->count[BEFORE]),
                             integer_cell(op->count[AFTER]),
                             status_cell(op),
                         });
}

static void add_ops(const struct options *options, const struct diff *diff,
                    struct document *document)
{
    struct table *table = document_add_table(document, "ops", op_columns, COUNT_OF(op_columns));
    vector_each (op, &diff->ops)
        if (table_row_count(table) < most_rows(options) && op_change_matches(op, options->filter))
            add_op(table, op);
    table->note = atom_from(diff->has_steps ? "Times are per step; calls are of the whole run."
                                            : "Times and calls are of the whole run.");
}

static void describe(const struct options *options, const struct diff *diff,
                     struct document *document)
{
    document_add_fact(document, "verdict", "Verdict", text_cell(diff->verdict));
    add_ops(options, diff, document);
    struct table *table =
        document_add_table(document, "parts", part_columns, COUNT_OF(part_columns));
    for (enum step_part part = 0; part < STEP_PARTS; part++) {
        int64_t before = diff->steps[BEFORE].parts[part], after = diff->steps[AFTER].parts[part];

        if ((before || after) && diff->steps[BEFORE].count && diff->steps[AFTER].count)
            table_add_row(table, (struct cell[]){step_part_cell(part),
                                                 boolean_cell(step_part_is_idle(part)),
                                                 duration_cell(before), duration_cell(after),
                                                 change_cell(before, after)});
    }
    if (is_for_people(options))
        SWAP(document->tables.items[0], document->tables.items[1]);
    table = document_add_table(document, "step", step_columns, COUNT_OF(step_columns));
    table->is_one_object = true;
    table_add_row(
        table, (struct cell[]){
                   diff->has_steps ? duration_cell(diff->steps[BEFORE].median_ns) : unknown_cell(),
                   diff->has_steps ? duration_cell(diff->steps[AFTER].median_ns) : unknown_cell()});
}

static int compare(const struct options *options, const struct session sides[2], FILE *out,
                   FILE *errors)
{
    struct diff diff = diff_of((const struct run *const[]){sides[BEFORE].run, sides[AFTER].run},
                               (struct scope[]){sides[BEFORE].scope, sides[AFTER].scope});
    print_warnings(&diff.warnings, SIZE_MAX, errors);
    for (int which = BEFORE; which <= AFTER; which++)
        warnings_add_all(&diff.warnings, &sides[which].run->warnings);
    struct document document = {sides[AFTER].scope.window, &diff.warnings};
    describe(options, &diff, &document);
    int status = write_document(&document, options, out, errors);
    if (!status && options->has_limit && !diff.is_comparable) {
        fprintf(errors, "proftop: --fail-above cannot judge. %s\n", atom_text(diff.verdict));
        status = EXIT_FAILED;
    } else if (!status && options->has_limit && diff_slowdown(&diff) > options->limit) {
        fprintf(errors, "proftop: %.1f %% slower, which is above the limit of %g %%\n",
                100 * diff_slowdown(&diff), 100 * options->limit);
        status = EXIT_TOO_SLOW;
    }
    document_free(&document);
    diff_free(&diff);
    return status;
}

int open_diff_side(const struct options *options, int which, struct session *session, FILE *errors)
{
    struct options own = *options;
    own.loading.paths = &options->paths.items[which];
    own.loading.path_count = 1;
    return session_open(session, &diff_command, &own, errors);
}

static int run(const struct options *options, FILE *out, FILE *errors)
{
    struct session sides[2] = {0};
    int status = open_diff_side(options, BEFORE, &sides[BEFORE], errors);
    status = status ? status : open_diff_side(options, AFTER, &sides[AFTER], errors);
    status = status ? status : compare(options, sides, out, errors);
    session_close(&sides[BEFORE]);
    session_close(&sides[AFTER]);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "what changed",
    .examples = "  proftop diff runs/baseline runs/more_workers\n"
                "  proftop diff main.json.gz branch.json.gz --fail-above 5%\n",
    .counts_slices = true,
    .run = run,
};

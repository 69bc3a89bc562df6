/* Telling apart ops that share a short label. */
#include "../support/collage.h"

static void add_labelled(struct collage *collage, enum side side, const char *name,
                         const char *label)
{
    int64_t at = (int64_t)collage->draft.count;
    collage_slice(collage, 1, (struct op){atom_from(name), .label = atom_from(label), .side = side},
                  at, at + 1);
}

/* In the order in which the ops were added. */
static const char *labels_in(const struct collage *collage)
{
    struct op_labels labels = op_labels_of(&collage->run);
    struct buffer text = {0};
    vector_each (tile, &collage->run.tiles)
        vector_each (op, &tile->segment->ops)
            buffer_printf(&text, "%s;", atom_text(op_label(&labels, op)));
    op_labels_free(&labels);
    return collage_text(&text);
}

TEST(a_shared_label_gains_up_to_three_words_and_then_a_number)
{
    static const struct {
        const char *label, *arguments[6], *labels;
    } cases[] = {
        {"k", {"int"}, "k;"},
        {"k", {"x, int", "x, float"}, "k [int];k [float];"},
        {"k", {"ab", "a", "abc"}, "k [ab];k [a];k [abc];"},
        {"k", {"a, b", "a"}, "k [b];k;"},
        {"k", {"a", "b", "a, c"}, "k [a];k [b];k [a c];"},
        {"k", {"a*", "a&"}, "k [#2];k [#1];"},
        {"k", {"m::b, 1", "n::a, 1", "o::b, 2"}, "k [b 1];k [a];k [b 2];"},
        {"k",
         {"a, a, a, b", "b, a, a, a", "a, a, b, a", "a, b, a, a", "a, a, a, a"},
         "k [a a a #2];k [b];k [a a b];k [a b];k [a a a #1];"},
        /* A word that the label shows is not said twice. */
        {"k<Add>", {"Add", "Mul, Add", "Ad, Add"}, "k<Add>;k<Add> [Mul];k<Add> [Ad];"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct collage *collage = collage_new();
        for (const char *const *arguments = cases[i].arguments; *arguments; arguments++)
            add_labelled(collage, SIDE_DEVICE, text_printf("void k<%s>()", *arguments),
                         cases[i].label);
        collage_tile(collage, 0, 0);
        assert_string_equal(labels_in(collage), cases[i].labels);
    }
}

TEST(labels_clash_only_among_the_rows_of_one_side)
{
    struct collage *collage = collage_new();
    add_labelled(collage, SIDE_DEVICE, "void k<a>()", "k");
    add_labelled(collage, SIDE_HOST, "void k<b>()", "k");
    add_labelled(collage, SIDE_DEVICE, "void k<c>()", "other");
    add_labelled(collage, SIDE_NONE, "void k<d>()", "k");
    add_labelled(collage, SIDE_NONE, "void k<e>()", "k");
    add_labelled(collage, SIDE_PYTHON, "void k<f>()", "k");
    collage_tile(collage, 0, 0);
    add_labelled(collage, SIDE_HOST, "void k<b>()", "k");
    add_labelled(collage, SIDE_HOST, "k", "k");
    add_labelled(collage, SIDE_DEVICE, "int k<g>()", "k");
    collage_tile(collage, 0, 100);
    assert_string_equal(labels_in(collage), "k [a];k;other;k;k;k;k;k;k [g];");
}

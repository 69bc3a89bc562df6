/* Text and Markdown: aligned, with short names and human units, for people. */
#include "table.h"

#include <proftop/base/text.h>

#include <string.h>

enum { GAP = 2, NARROWEST_CUT = 24, WIDEST_PROSE = 100 };

struct shown_column {
    size_t index;
    int width;
    bool is_text;
};

typedef VECTOR(struct shown_column) shown_list;

static shown_list measure(const struct table *table)
{
    shown_list shown = {0};
    for (size_t index = 0; index < table->column_count; index++) {
        const struct column *column = &table->columns[index];
        if (!column->title)
            continue;
        struct shown_column measured = {index, text_width(column->title), false};
        bool known = false;
        for (size_t row = 0; row < table_row_count(table); row++) {
            const struct cell *cell = table_cell(table, row, index);
            int width = text_width(atom_text(cell->shown));
            measured.width = MAX(measured.width, width);
            measured.is_text |= cell->kind == CELL_TEXT;
            known |= cell->kind != CELL_UNKNOWN;
        }
        if (known || !column->is_optional)
            vector_push(&shown, measured);
    }
    return shown;
}

static void narrow_to(shown_list *shown, int width)
{
    int excess = -width - GAP;
    vector_each (column, shown)
        excess += column->width + GAP;
    for (; excess > 0; excess--) {
        struct shown_column *widest = NULL;
        vector_each (column, shown)
            if (column->is_text && column->width > (widest ? widest->width : NARROWEST_CUT))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

/* A row of SIZE_MAX is the header. */
static const char *text_at(const struct table *table, size_t row, const struct shown_column *column)
{
    return row == SIZE_MAX ? table->columns[column->index].title
                           : atom_text(table_cell(table, row, column->index)->shown);
}

static void add_text_line(struct buffer *out, const struct table *table, const shown_list *shown,
                          size_t row)
{
    int pending = 0;
    vector_each (column, shown) {
        struct buffer text = {0};
        text_append_fitted(&text, text_at(table, row, column), column->width);
        int slack = column->width - text_width(buffer_text(&text));
        buffer_printf(out, "%*s%s", pending + (column->is_text ? 0 : slack), "",
                      buffer_text(&text));
        pending = GAP + (column->is_text ? slack : 0);
        buffer_free(&text);
    }
    buffer_add(out, "\n");
}

void write_text(const struct document *document, int width, struct buffer *out)
{
    int title_width = 0;
    vector_each (fact, &document->facts)
        if (fact->column.title)
            title_width = MAX(title_width, (int)strlen(fact->column.title));
    vector_each (fact, &document->facts) {
        if (!fact->column.title)
            continue;
        const char *title = fact->column.title, *text = atom_text(fact->cell.shown);
        do {
            size_t length = text_line_length(
                text, MAX(MIN(width, WIDEST_PROSE) - title_width - GAP, NARROWEST_CUT));
            buffer_printf(out, "%-*s", title_width + GAP, title);
            text_append_visible(out, atom_text(atom_from_bytes(text, length)));
            buffer_add(out, "\n");
            text += length + (text[length] == ' ' || text[length] == '\n');
            title = "";
        } while (*text);
    }
    vector_each (table, &document->tables) {
        shown_list shown = measure(table);
        narrow_to(&shown, width);
        bool has_rows = shown.count && table_row_count(table);
        buffer_add(out, out->length && (has_rows || table->note) ? "\n" : "");
        if (has_rows)
            add_text_line(out, table, &shown, SIZE_MAX);
        for (size_t row = 0; has_rows && row < table_row_count(table); row++)
            add_text_line(out, table, &shown, row);
        text_append_visible(out, atom_text(table->note));
        buffer_add(out, table->note ? "\n" : "");
        vector_free(&shown);
    }
}

static void add_escaped(struct buffer *out, const char *text)
{
    for (const char *start = text; *text;) {
        bool inside_word =
            text > start && *text == '_' && !strchr(" _:.#", text[-1]) && !strchr(" _", text[1]);
        if (strchr("\\|`*_<>[]&~$", *text) && !inside_word)
            buffer_add(out, "\\");
        utf8_append(out, text_next_visible(&text));
    }
}

static void add_markdown_line(struct buffer *out, const struct table *table,
                              const shown_list *shown, size_t row)
{
    vector_each (column, shown) {
        buffer_add(out, "| ");
        add_escaped(out, text_at(table, row, column));
        buffer_add(out, " ");
    }
    buffer_add(out, "|\n");
}

void write_markdown(const struct document *document, struct buffer *out)
{
    vector_each (fact, &document->facts) {
        if (!fact->column.title)
            continue;
        buffer_printf(out, "- **%s:** ", fact->column.title);
        add_escaped(out, atom_text(fact->cell.shown));
        buffer_add(out, "\n");
    }
    vector_each (table, &document->tables) {
        shown_list shown = measure(table);
        if (shown.count && table_row_count(table)) {
            buffer_add(out, out->length ? "\n" : "");
            add_markdown_line(out, table, &shown, SIZE_MAX);
            vector_each (column, &shown)
                buffer_add(out, column->is_text ? "|---" : "|--:");
            buffer_add(out, "|\n");
            for (size_t row = 0; row < table_row_count(table); row++)
                add_markdown_line(out, table, &shown, row);
        }
        buffer_add(out, out->length && table->note ? "\n" : "");
        add_escaped(out, atom_text(table->note));
        buffer_add(out, table->note ? "\n" : "");
        vector_free(&shown);
    }
}

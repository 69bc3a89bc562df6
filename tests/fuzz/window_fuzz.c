/* The window syntax, against runs in the middle of the clock and at both of its ends. */
#include "exercise.h"

#include <proftop/analysis/op_table.h>
#include <proftop/analysis/window.h>

static struct run *run_starting_at(const char *microseconds)
{
    struct buffer text = {0};
    buffer_printf(&text,
                  "[{\"ph\":\"X\",\"cat\":\"cpu_op\",\"name\":\"ProfilerStep#3\",\"ts\":%s,"
                  "\"dur\":90000000}]",
                  microseconds);
    struct run *run =
        run_from_bytes(&chrome_format, (const uint8_t *)text.data, text.length, text.length);
    buffer_free(&text);
    return run;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const starts[] = {"5", "1798190580000000", "4499999900000000",
                                         "-4499999999999999"};
    static struct run *runs[COUNT_OF(starts)];
    struct buffer text = {0};
    struct error error;
    buffer_append(&text, (const char *)bytes, size);
    bool is_well_spelled = window_check_spelling(text.data, &error);
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        struct span window;
        runs[i] = runs[i] ? runs[i] : run_starting_at(starts[i]);
        if (!window_parse(runs[i], NULL, text.data, &window, &error))
            continue;
        if (!is_well_spelled || !span_overlaps(window, runs[i]->extent))
            abort();
        struct op_table table = op_table_of(runs[i], &(struct op_query){.scope.window = window});
        op_table_free(&table);
    }
    buffer_free(&text);
    return 0;
}

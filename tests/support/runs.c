#include "../../src/cli/commands.h"
#include "testing.h"

static void destroy_run(void *run)
{
    run_destroy(run);
}

const struct run *load_with(const char *path, struct loader_options options)
{
    options.paths = &path;
    options.path_count = 1;
    struct loader *loader = loader_start(&options);
    assert_true(loader_wait(loader, 120000));
    struct run *run = loader_snapshot(loader);
    loader_stop(loader);
    return until_test_ends(run, destroy_run);
}

const struct run *load(const char *path)
{
    return load_with(path, (struct loader_options){.threads = 2});
}

const struct run *load_json(const char *text)
{
    write_json_file("trace.json", text);
    return load("trace.json");
}

struct op_row row_in(const struct run *run, struct span window, enum side side, const char *name)
{
    struct op_table table = op_table_of(run, &(struct op_query){.scope.window = window});
    struct op_row found = {0};
    vector_each (row, &table.rows)
        if (row->side == side && row->name == atom_from(name))
            found = *row;
    op_table_free(&table);
    return found;
}

struct op_row host_row(const struct run *run, const char *name)
{
    return row_in(run, run->extent, SIDE_HOST, name);
}

const char *warnings_of(const struct run *run)
{
    struct buffer text = {0};
    buffer_add(&text, "");
    vector_each (warning, &run->warnings) {
        warning_describe(warning, &text);
        buffer_add(&text, "\n");
    }
    return until_test_ends(text.data, free);
}

struct outcome proftop(const char *line)
{
    return proftop_with(line, 0, 0);
}

struct outcome proftop_with(const char *line, uint64_t most_per_file, size_t block_size)
{
    VECTOR(char *) words = {0};
    char *rest = until_test_ends(duplicate_string(text_printf("proftop %s", line)), free);
    while (rest)
        vector_push(&words, strsep(&rest, " "));
    vector_push(&words, NULL);

    char *out_text, *error_text;
    size_t out_length, error_length;
    FILE *out = open_memstream(&out_text, &out_length),
         *errors = open_memstream(&error_text, &error_length);
    struct options options;
    struct error error;
    int status = EXIT_USAGE;
    bool is_understood = options_parse((int)words.count - 1, words.items, &options, &error);
    options.loading.most_per_file = most_per_file;
    options.loading.block_size = block_size;
    if (is_understood)
        status =
            run_command(options.command ? options.command : &report_command, &options, out, errors);
    else
        fputs(error.message, errors);
    fclose(out);
    fclose(errors);
    options_free(&options);
    vector_free(&words);
    return (struct outcome){status, until_test_ends(out_text, free),
                            until_test_ends(error_text, free)};
}

static void destroy_json(void *json)
{
    cJSON_Delete(json);
}

const cJSON *proftop_json(const char *line)
{
    struct outcome outcome = proftop(text_printf("%s --format json", line));
    assert_string_equal(outcome.status ? outcome.errors : "", "");
    cJSON *json = cJSON_Parse(outcome.out);
    assert_non_null(json);
    return until_test_ends(json, destroy_json);
}

const cJSON *json_row(const cJSON *root, const char *list, const char *key, const char *text)
{
    const cJSON *rows = cJSON_GetObjectItem(root, list);
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next)
        if (strcmp(json_text_of(row, key), text) == 0)
            return row;
    assert_string_equal(text_printf("no row of %s", list), text);
    return NULL;
}

double json_value_of(const cJSON *object, const char *key)
{
    return cJSON_GetNumberValue(cJSON_GetObjectItem(object, key));
}

const char *json_text_of(const cJSON *object, const char *key)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(object, key));
    return text ? text : "";
}

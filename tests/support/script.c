#include "script.h"

#include <proftop/base/text.h>

void put_event(struct script *script, const char *category, const char *name, int thread, int at,
               int length, const char *args)
{
    bool on_device = strcmp(category, "kernel") == 0 || starts_with(category, "gpu_") ||
                     strcmp(category, "cuda_sync") == 0;
    int process = script->process ? script->process : MAIN_THREAD;
    buffer_printf(
        &script->events,
        "{'ph':'X','cat':'%s','name':'%s','pid':%d,'tid':%d,'ts':%d,'dur':%d,'args':{%s}},",
        category, name, on_device ? 0 : process, thread, script->clock + at, length, args);
}

void put_op(struct script *script, const char *name, int at, int length)
{
    put_event(script, "cpu_op", name, MAIN_THREAD, at, length, "");
}

void put_range(struct script *script, const char *name, int at, int length)
{
    put_event(script, "user_annotation", name, MAIN_THREAD, at, length, "");
}

void put_frame(struct script *script, const char *name, int at, int length)
{
    put_event(script, "python_function", name, MAIN_THREAD, at, length, "");
}

void put_step(struct script *script, int number, int at, int length)
{
    put_range(script, text_printf("ProfilerStep#%d", number), at, length);
}

void put_call(struct script *script, const char *name, int at, int length)
{
    put_event(script, "cuda_runtime", name, MAIN_THREAD, at, length,
              text_printf("'correlation':%d", ++script->last_id));
}

void put_work(struct script *script, const char *name, int stream, int at, int length,
              const char *args)
{
    put_event(script, starts_with(name, "Memcpy") ? "gpu_memcpy" : "kernel", name, stream, at,
              length, text_printf("'correlation':%d,%s", script->last_id, args));
}

void put_kernel(struct script *script, const char *name, int launch_at, int at, int length)
{
    put_call(script, "cudaLaunchKernel", launch_at, 5);
    put_work(script, name, STREAM, at, length, "");
}

void save_script(struct script *script, const char *path, int rank)
{
    write_json_file(path,
                    text_printf("{'baseTimeNanoseconds':1700000000000000000,%s'traceEvents':[%s]}",
                                rank < 0 ? "" : text_printf("'distributedInfo':{'rank':%d},", rank),
                                buffer_text(&script->events)));
    buffer_free(&script->events);
    *script = (struct script){0};
}

static double time_in(const char *arguments, const char *list, const char *name)
{
    const cJSON *rows =
        cJSON_GetObjectItem(proftop_json(text_printf("report %s", arguments)), list);
    assert_true(cJSON_IsArray(rows));
    for (const cJSON *row = rows->child; row; row = row->next)
        if (strcmp(json_text_of(row, "name"), name) == 0)
            return json_value_of(row, "time_ns");
    return 0;
}

double part_of(const char *arguments, const char *name)
{
    return time_in(arguments, "parts", name);
}

double path_time_of(const char *arguments, const char *name)
{
    return time_in(arguments, "path", name);
}

const char *words_of(const char *arguments, const char *id)
{
    const cJSON *finding = finding_in(arguments, id);
    assert_non_null(finding);
    return text_printf("%s. %s", json_text_of(finding, "message"), json_text_of(finding, "advice"));
}

const char *verdict_of(const char *arguments)
{
    return json_text_of(proftop_json(text_printf("report %s", arguments)), "verdict");
}

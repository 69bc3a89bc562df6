/* System metrics that training libraries log as scalars. */
#include "event_file.h"

#include <proftop/base/text.h>

#define MIB 1048576.0

/* A tag matches if it holds `within` and ends in `ending`, or in that and a GPU's number. */
static const struct known_tag {
    const char *within, *ending;
    const char *family, *metric;
    double scale;
} known_tags[] = {
    {"DeviceStatsMonitor.", "/cpu_percent", NULL, "cpu.util", 1},
    {"DeviceStatsMonitor.", "/cpu_vm_percent", NULL, "mem.util", 1},
    {"DeviceStatsMonitor.", "/allocated_bytes.all.current", NULL, "alloc.gpu", 1},
    {"device_id: ", "/utilization.gpu (%)", "gpu", "util", 1},
    {"device_id: ", "/memory.used (MB)", "gpu", "mem", MIB},
    {"perf/", "/cpu_util_percent", NULL, "cpu.util", 1},
    {"perf/", "/ram_util_percent", NULL, "mem.util", 1},
    {"perf/", "/gpu_util_percent", "gpu", "util", 100}, /* Ray logs a share of 1 */
    {"perf/", "/vram_util_percent", "gpu", "mem.util", 100},
    {"", "mem-allocated-bytes", NULL, "alloc.gpu", 1},
    {"", "memory/max_active(GiB)", NULL, "alloc.gpu.peak", 1024 * MIB},
};

void note_system_scalar(struct reader *reader, struct tag_notes *notes)
{
    const char *tag = atom_text(notes->tag);
    for (const struct known_tag *known = known_tags; known < known_tags + COUNT_OF(known_tags);
         known++) {
        const char *ending = strstr(tag, known->ending),
                   *rest = ending ? ending + strlen(known->ending) : "x";
        if (!strstr(tag, known->within) || rest[strspn(rest, "0123456789")])
            continue;
        const char *number = *rest ? rest : strstr(tag, known->within) + strlen(known->within);
        atom name = known->family ? atom_printf("%s.%ld.%s", known->family,
                                                strtol(number, NULL, 10), known->metric)
                                  : atom_from(known->metric);
        notes->counter = reader_counter(reader, sampled_counter(name, reader->facts.host, 0));
        notes->counter_scale = known->scale;
        return;
    }
}

#include "job.h"

#include <proftop/base/text.h>

struct job_writer {
    struct buffer text;
    int now, launches;
};

static void add_host(struct job_writer *self, const char *category, const char *name, int at,
                     int length)
{
    if (length)
        buffer_printf(&self->text,
                      "{'ph':'X','cat':'%s','name':'%s','pid':99,'tid':99,'ts':%d,'dur':%d},",
                      category, name, at, length);
}

static void add_work(struct job_writer *self, const char *category, const char *name, int device,
                     int length)
{
    if (!length)
        return;
    self->launches++;
    buffer_printf(&self->text,
                  "{'ph':'X','cat':'cuda_runtime','name':'cudaLaunchKernel','pid':99,'tid':99,"
                  "'ts':%d,'dur':1,'args':{'correlation':%d}},"
                  "{'ph':'X','cat':'%s','name':'%s','pid':%d,'tid':7,'ts':%d,'dur':%d,"
                  "'args':{'correlation':%d,'grid':[8,4]}},",
                  self->now, self->launches, category, name, device, self->now, length,
                  self->launches);
}

static void add_step(struct job_writer *self, const struct job *job, int step)
{
    bool is_odd = step == job->odd_step;
    int start = self->now, compute = job->compute + is_odd * job->odd_extra;
    add_host(self, "cpu_op", "compile_fx (dynamo_timed)", self->now, is_odd * job->odd_compile);
    self->now += is_odd * job->odd_compile;
    add_host(self, "user_annotation", "enumerate(DataLoader)#I.__next__", self->now, job->input);
    add_work(self, "kernel", "queued", 0, job->hides_input * job->input);
    self->now += job->input + job->untraced;
    add_host(self, "cpu_op", "aten::index", self->now, job->host_op);
    self->now += job->host_op;
    add_host(self, "cpu_op", "aten::mm", self->now, compute ? 10 : 0);
    add_work(self, "kernel", job->kernel ? job->kernel : "gemm", 0, compute);
    add_work(self, "kernel", "gemm", 1, job->second_gpu);
    self->now += compute;
    add_host(self, "cuda_runtime", "cudaStreamSynchronize", self->now - 100,
             job->sync ? job->sync + 100 : 0);
    self->now += job->sync;
    add_work(self, "gpu_memcpy", "Memcpy HtoD", 0, job->copy);
    self->now += job->copy;
    add_work(self, "kernel", "ncclKernel_AllReduce_RING_LL_Sum_float", 0, job->collective);
    self->now += job->collective;
    add_host(self, "user_annotation",
             job->marker ? job->marker : text_printf("ProfilerStep#%d", step), start,
             self->now - start);
}

void write_job(const char *path, struct job job)
{
    struct job_writer self = {.now = job.clock};
    int first = job.first_step ? job.first_step : 10;
    buffer_add(&self.text, "{'baseTimeNanoseconds':1700000000000000000,");
    if (job.world_size)
        buffer_printf(&self.text, "'distributedInfo':{'rank':%d,'world_size':%d},", job.rank,
                      job.world_size);
    if (job.device_model)
        buffer_printf(&self.text, "'deviceProperties':[{'name':'%s'}],", job.device_model);
    buffer_add(&self.text, "'traceEvents':[");
    for (int step = first; step < first + (job.steps ? job.steps : 6); step++)
        add_step(&self, &job, step);
    buffer_add(&self.text, "]}");
    write_json_file(path, self.text.data);
    buffer_free(&self.text);
}

static const cJSON *first_finding(const char *arguments)
{
    const cJSON *findings =
        cJSON_GetObjectItem(proftop_json(text_printf("report %s", arguments)), "findings");
    assert_true(cJSON_IsArray(findings));
    return cJSON_GetArrayItem(findings, 0);
}

const cJSON *finding_in(const char *arguments, const char *id)
{
    const cJSON *finding = first_finding(arguments);
    while (finding && strcmp(json_text_of(finding, "id"), id) != 0)
        finding = finding->next;
    return finding;
}

const char *findings_in(const char *arguments)
{
    const char *ids = "";
    for (const cJSON *finding = first_finding(arguments); finding; finding = finding->next)
        ids = text_printf("%s%s%s", ids, *ids ? " " : "", json_text_of(finding, "id"));
    return ids;
}

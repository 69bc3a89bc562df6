/* The /proc, cgroup and sysfs readers, on trees made here. */
#include "../support/testing.h"

#include <proftop/system/sampler.h>

#include <math.h>
#include <unistd.h>

static void put(const char *path, const char *text)
{
    write_bytes(text_printf("root%s", path), text, strlen(text));
}

static void destroy_sampler(void *sampler)
{
    sampler_destroy(sampler);
}

static struct sampler *start(struct sampler_options options)
{
    options.root = "root";
    options.nvml_library = options.nvml_library ? options.nvml_library : "./absent";
    struct sampler *sampler = until_test_ends(sampler_create(&options), destroy_sampler);
    sampler_take(sampler, NS_PER_SECOND, false);
    return sampler;
}

static double value_of(const sample_list *samples, const char *name)
{
    vector_each (sample, samples)
        if (sample->name == atom_from(name))
            return sample->value;
    return NAN;
}

static void put_host(int round)
{
    put("/proc/stat",
        text_printf(
            "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 %d 0 0 0 0 0 0 0 %d 0\ncpu1 0 0 0 %d %d 0 0 0 0 0\n"
            "cpu2 0 0 0 %d 0 0 0 0 0 0\nintr 5\n",
            200 * round, 50 * round, 100 * round, 100 * round, 200 * round));
    put("/proc/meminfo", "MemTotal:  1000 kB\nMemFree:  1 kB\nMemAvailable:  750 kB\n");
    put("/proc/diskstats",
        text_printf("   8  0 sda 1 0 %d 0 1 0 %d 0 0 %d 0\n   8  1 sda1 1 0 %d 0 1 0 8 0 0 0 0\n",
                    4 * round, 8 * round, 500 * round, 4 * round));
    put("/sys/block/sda/device", "");
    put("/proc/net/dev", text_printf("a\nb\n lo: %d 0 0 0 0 0 0 0 %d\n eth0: %d 0 0 0 0 0 0 0 %d\n "
                                     "bond0: %d 0 0 0 0 0 0 0 0\n",
                                     round, round, 600 * round, 60 * round, 600 * round));
    put("/sys/class/net/eth0/device", "");
    put("/proc/pressure/io",
        text_printf("some avg10=0.00 avg60=0.00 avg300=0.00 total=%d\nfull total=0\n",
                    200000 * round));
    const char *mount = text_printf("device nas:/data mounted on /a with fstype nfs4 "
                                    "statvers=1.1\n\tbytes:\t1 2 3 4 %d 0 7 8\n",
                                    9000 * round);
    put("/proc/self/mountstats", text_printf("%s%s", mount, mount));
}

TEST(host_figures_count_each_real_device_once)
{
    put_host(1);
    struct sampler *sampler = start((struct sampler_options){.of_host = true});
    put_host(2);
    const sample_list *samples = sampler_take(sampler, 3 * NS_PER_SECOND, false);
    static const struct {
        const char *name;
        double value;
    } wanted[] = {{"cpu.util", 100 / 3.0}, {"cpu.iowait", 100 / 6.0},
                  {"cpu.0.util", 100},     {"cpu.1.util", 0},
                  {"mem.used", 256000},    {"mem.util", 25},
                  {"disk.read", 1024},     {"disk.write", 2048},
                  {"disk.busy", 25},       {"net.rx", 300},
                  {"net.tx", 30},          {"pressure.io", 10},
                  {"nfs.read", 4500}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_near(value_of(samples, wanted[i].name), wanted[i].value, 1e-9);
    assert_true(isnan(value_of(samples, "pressure.cpu")) &&
                isnan(value_of(samples, "cgroup.cpu.util")));
    put_host(1);
    assert_true(isnan(value_of(sampler_take(sampler, 4 * NS_PER_SECOND, false), "disk.read")));
}

static void put_cgroup_v2(int round)
{
    put("/proc/self/cgroup", "0::/pod/job\n");
    put("/sys/fs/cgroup/pod/job/cpu.max", "max 100000\n");
    put("/sys/fs/cgroup/pod/cpu.max", "50000 100000\n");
    put("/sys/fs/cgroup/pod/cpu.stat",
        text_printf("usage_usec %d\nnr_periods %d\nnr_throttled %d\n", 250000 * round, 10 * round,
                    3 * round));
    put("/sys/fs/cgroup/pod/cpuset.cpus.effective", "0-1\n");
    put("/sys/fs/cgroup/pod/job/memory.max", "4000\n");
    put("/sys/fs/cgroup/pod/job/memory.current", "3000\n");
    put("/sys/fs/cgroup/pod/job/memory.stat", "active_file 7\ninactive_file 2000\n");
}

/* As in a container with no cgroup namespace: the named folders are not there. */
static void put_cgroup_v1(int round)
{
    put("/proc/self/cgroup",
        "5:memory:/docker/x\n4:cpu,cpuacct:/docker/x\n3:cpuset:/docker/x\n0::/\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "50000\n");
    put("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    put("/sys/fs/cgroup/cpu/cpu.stat",
        text_printf("nr_periods %d\nnr_throttled %d\n", 10 * round, 3 * round));
    put("/sys/fs/cgroup/cpuacct/cpuacct.usage", text_printf("%d\n", 250000000 * round));
    put("/sys/fs/cgroup/cpuset/cpuset.cpus", "0,1\n");
    put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "4000\n");
    put("/sys/fs/cgroup/memory/memory.usage_in_bytes", "3000\n");
    put("/sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 2000\n");
}

TEST(a_container_is_measured_against_its_own_limits)
{
    void (*const versions[])(int) = {put_cgroup_v2, put_cgroup_v1};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        put_host(1);
        versions[i](1);
        struct sampler *sampler = start((struct sampler_options){.of_host = true});
        put_host(2);
        versions[i](2);
        const sample_list *samples = sampler_take(sampler, 2 * NS_PER_SECOND, false);
        assert_near(value_of(samples, "cpu.util"), 50, 0);
        assert_true(isnan(value_of(samples, "cpu.2.util")));
        assert_near(value_of(samples, "cgroup.cpu.util"), 50, 1e-9);
        assert_near(value_of(samples, "cgroup.throttled"), 30, 1e-9);
        assert_near(value_of(samples, "cgroup.mem.util"), 25, 0);
        assert_near(allowance_here("root").cores, 0.5, 0);
        assert_int_equal(allowance_here("root").free_bytes, 3000);
    }
}

static void put_process(int id, int parent, int own_s, int children_s, int written)
{
    long ticks = sysconf(_SC_CLK_TCK);
    put(text_printf("/proc/%d/stat", id),
        text_printf("%d (a) b) S %d 0 0 0 -1 0 0 0 0 0 %ld 0 %ld 0 20 0 1 0 %d 0 10 0\n", id,
                    parent, own_s * ticks, children_s * ticks, id));
    put(text_printf("/proc/%d/io", id),
        text_printf("read_bytes: 0\nwrite_bytes: %d\ncancelled_write_bytes: 0\n", written));
}

TEST(workers_come_and_go_without_a_jump_in_the_jobs_figures)
{
    put_process(10, 1, 5, 0, 0);
    put_process(99, 1, 0, 0, 0);
    struct sampler *sampler = start((struct sampler_options){.job = 10});
    put_process(11, 10, 1, 0, 100);
    put_process(12, 11, 1, 0, 0);
    put_process(99, 1, 50, 0, 0);
    const sample_list *samples = sampler_take(sampler, 2 * NS_PER_SECOND, false);
    assert_near(value_of(samples, "job.cpu"), 2, 1e-9);
    assert_near(value_of(samples, "job.rss"), 30.0 * (double)sysconf(_SC_PAGESIZE), 0);

    unlink("root/proc/11/stat");
    put_process(10, 1, 5, 2, 150);
    put_process(12, 1, 1, 0, 0);
    samples = sampler_take(sampler, 3 * NS_PER_SECOND, false);
    assert_near(value_of(samples, "job.cpu"), 1, 1e-9);
    assert_near(value_of(samples, "job.write"), 50, 1e-9);

    unlink("root/proc/12/stat");
    put_process(10, 1, 6, 2, 150);
    assert_near(value_of(sampler_take(sampler, 4 * NS_PER_SECOND, false), "job.cpu"), 1, 1e-9);
    unlink("root/proc/10/stat");
    assert_int_equal(sampler_take(sampler, 5 * NS_PER_SECOND, false)->count, 0);
    assert_true(sampler_job_has_ended(sampler));
}

static void put_environment(int id, const char *variable)
{
    const char *path = text_printf("root/proc/%d/environ", id);
    write_bytes(path, "HOME=/", sizeof "HOME=/");
    append_bytes(path, variable, strlen(variable) + 1);
}

TEST(a_daemon_is_known_by_the_jobs_mark)
{
    put_process(10, 1, 0, 0, 0);
    struct sampler *sampler = start((struct sampler_options){.job = 10, .job_mark = "JOB=1"});
    put_process(12, 1, 1, 0, 0);
    put_environment(12, "JOB=1");
    put_process(13, 12, 2, 0, 0);
    put_process(14, 1, 40, 0, 0);
    put_environment(14, "JOB=12");
    put_process(15, 1, 0, 0, 0);
    put("/proc/15/environ", "");
    assert_near(value_of(sampler_take(sampler, 2 * NS_PER_SECOND, false), "job.cpu"), 3, 1e-9);

    put_process(15, 1, 5, 0, 0);
    put_environment(15, "JOB=1");
    assert_near(value_of(sampler_take(sampler, 3 * NS_PER_SECOND, false), "job.cpu"), 5, 1e-9);
}

TEST(gpus_are_read_through_nvml_and_sysfs)
{
    put("/sys/class/drm/card1/device/gpu_busy_percent", "64\n");
    put("/sys/class/drm/card1/device/mem_info_vram_used", "1024\n");
    put("/sys/class/drm/card1/device/hwmon/hwmon4/power1_input", "250000000\n");
    assert_non_null(getenv("NVML_STAND_IN"));
    struct sampler *sampler =
        start((struct sampler_options){.of_host = true, .nvml_library = getenv("NVML_STAND_IN")});
    const sample_list *samples = sampler_take(sampler, 2 * NS_PER_SECOND, false);
    assert_near(value_of(samples, "gpu.0.util"), 87, 0);
    assert_near(value_of(samples, "gpu.0.mem"), 20.0 * (1 << 30), 0);
    assert_near(value_of(samples, "gpu.0.power"), 311.5, 0);
    assert_true(isnan(value_of(samples, "gpu.1.util")));
    assert_near(value_of(samples, "gpu.1.mem.util"), 25, 0);
    assert_near(value_of(samples, "gpu.2.util"), 64, 0);
    assert_near(value_of(samples, "gpu.2.power"), 250, 0);
}

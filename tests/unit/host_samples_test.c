#include "../support/stepped_loader.h"

#include <proftop/system/sampler.h>

static struct loader *sampling_loader(enum sampling sampling)
{
    struct loader *loader = blank_loader();
    loader->options.sampling = sampling;
    loader->newest_change_ns = wall_clock_ns();
    return loader;
}

static bool tick_samples(struct loader *loader)
{
    bool is_sampling = host_samples_tick(loader, &watcher_of(loader)->samples);
    assert_int_equal(loader_progress(loader).is_sampling, is_sampling);
    return is_sampling;
}

static struct entry *add_data(struct loader *loader, int64_t age_ns, atom host)
{
    struct entry *entry = made_up_entry(loader, "data");
    int64_t end = wall_clock_ns() - age_ns;
    give_segment(entry, (struct span){0, end});
    entry->file.facts.host = host;
    return entry;
}

static void sample_again(struct loader *loader)
{
    watcher_of(loader)->samples->sampled_ns = monotonic_ns() - 460 * MS;
    assert_true(tick_samples(loader));
}

TEST(an_empty_run_is_sampled_once_it_is_loaded_if_it_is_a_folder)
{
    struct loader *loader = sampling_loader(SAMPLE_IF_FITTING);
    made_up_entry(loader, "stranger");
    assert_false(tick_samples(loader));
    loader->has_folder = true;
    loader->has_loaded = false;
    assert_false(tick_samples(loader));
    assert_int_equal(loader->entries.count, 1);
    loader->has_loaded = true;
    loader->newest_change_ns = 0;
    assert_true(tick_samples(loader));
    assert_true(tick_samples(loader)); /* its own samples are no data */
    assert_int_equal(loader->entries.count, 2);
}

TEST(a_run_is_sampled_while_its_files_are_fresh_and_its_data_is_under_six_hours_old)
{
    struct loader *loader = sampling_loader(SAMPLE_IF_FITTING);
    loader->has_folder = true;
    struct entry *old = add_data(loader, 361 * MINUTE, NO_ATOM);
    assert_false(tick_samples(loader));
    old->file.facts.base_ns = 10 * MINUTE;
    assert_false(tick_samples(loader));
    old->file.facts.has_base = true;
    assert_true(tick_samples(loader));
    add_data(loader, 361 * MINUTE, NO_ATOM);
    assert_true(tick_samples(loader));
    loader->newest_change_ns -= 6 * MINUTE;
    assert_false(tick_samples(loader));

    loader = sampling_loader(SAMPLE_IF_FITTING);
    struct segment *series = give_segment(add_data(loader, 361 * MINUTE, NO_ATOM), NO_SPAN);
    assert_false(tick_samples(loader));
    series->series_extent = (struct span){0, wall_clock_ns()};
    assert_true(tick_samples(loader));
}

TEST(samples_are_withdrawn_when_the_run_names_only_other_hosts)
{
    struct loader *loader = sampling_loader(SAMPLE_IF_FITTING);
    add_data(loader, 0, NO_ATOM);
    assert_true(tick_samples(loader));
    const struct entry *samples = watcher_of(loader)->samples->entry;
    add_data(loader, 0, atom_printf("not-%s", atom_text(this_host_name())));
    assert_false(tick_samples(loader));
    assert_true(is_gone(samples));
    assert_null(watcher_of(loader)->samples);
    loader_set_sampling(loader, SAMPLE_ALWAYS);
    assert_true(tick_samples(loader));
    loader_set_sampling(loader, SAMPLE_IF_FITTING);
    add_data(loader, 0, this_host_name());
    assert_true(tick_samples(loader));
    loader_set_sampling(loader, SAMPLE_NEVER);
    assert_false(tick_samples(loader));
    assert_null(watcher_of(loader)->samples);
}

static bool is_sampled_beside(struct loader *loader, struct entry *entry, int64_t changed_ns)
{
    entry->pass = &(struct pass){.changed_ns = changed_ns};
    bool is_sampling = host_samples_tick(loader, &watcher_of(loader)->samples);
    entry->pass = NULL;
    return is_sampling;
}

TEST(sampling_pauses_while_a_recording_has_grown_in_the_last_ten_seconds)
{
    struct loader *loader = sampling_loader(SAMPLE_IF_FITTING);
    struct entry *entry = add_data(loader, 0, NO_ATOM);
    int64_t still_to_come = wall_clock_ns() + 10 * MINUTE; /* so that no delay makes it old */
    assert_true(is_sampled_beside(loader, entry, still_to_come));
    entry->file.facts.format = atom_from("record");
    assert_true(tick_samples(loader));
    assert_false(is_sampled_beside(loader, entry, still_to_come));
    const struct host_samples *samples = watcher_of(loader)->samples;
    assert_null(samples->sampler);
    assert_false(is_gone(samples->entry));
    assert_true(is_sampled_beside(loader, entry, wall_clock_ns() - 10 * NS_PER_SECOND));
}

TEST(samples_stand_last_as_a_growing_file_and_come_twice_a_second)
{
    struct loader *loader = sampling_loader(SAMPLE_ALWAYS);
    int64_t before = monotonic_ns();
    assert_true(tick_samples(loader));
    struct host_samples *samples = watcher_of(loader)->samples;
    const struct run_file *file = &samples->entry->file;
    assert_true(samples->sampled_ns >= before);
    assert_string_equal(atom_text(file->path), "(samples of this host)");
    assert_true(file->is_growing && file->facts.is_sampled_by_viewer);
    assert_true(samples->entry->found.is_pipe);
    assert_int_equal(file->facts.host, this_host_name());
    assert_int_equal(samples->entry->order, UINT64_MAX);
    assert_int_equal(loader->sample_count, 0);

    samples->sampled_ns = monotonic_ns() + 10 * MINUTE;
    tick_samples(loader);
    assert_int_equal(loader->sample_count, 0);
    const struct sampler *sampler = samples->sampler;
    sample_again(loader);
    sample_again(loader);
    assert_ptr_equal(samples->sampler, sampler);
    assert_int_equal(loader_progress(loader).sample_count, 2);
    assert_int_equal(file->segments.count, 1);
    size_t memory_readings = 0;
    vector_each (counter, &file->segments.items[0].segment->counters) {
        assert_int_equal(counter->interval_ns,
                         is_core_metric(counter->name) ? 1000 * MS : 500 * MS);
        if (counter->name == atom_from("mem.used"))
            memory_readings += counter->readings.count;
    }
    assert_int_equal(memory_readings, 3);
}

static void fill_a_segment(struct loader *loader)
{
    struct draft *draft = &watcher_of(loader)->samples->draft;
    for (int64_t n = (int64_t)draft_series_size(draft); n < 8192; n++)
        draft_add_reading(draft, 0, (struct reading){n, 1});
    sample_again(loader);
}

/* 24 MiB hold 192 segments of 8192 readings of 16 bytes. */
TEST(full_segments_of_samples_are_sealed_and_the_oldest_go_past_24_mib)
{
    struct loader *loader = sampling_loader(SAMPLE_ALWAYS);
    tick_samples(loader);
    struct host_samples *samples = watcher_of(loader)->samples;
    fill_a_segment(loader);
    assert_int_equal(draft_series_size(&samples->draft), 0);
    assert_int_equal(samples->segments.count, 1);
    sample_again(loader);
    assert_int_equal(samples->entry->file.segments.count, 2);

    struct sealed later = samples->entry->file.segments.items[1];
    while (samples->segments.count < 192)
        vector_push(&samples->segments, sealed_retain(later));
    sample_again(loader);
    assert_int_equal(samples->segments.count, 192);
    fill_a_segment(loader);
    assert_int_equal(samples->segments.count, 192);
    assert_ptr_equal(samples->segments.items[0].segment, later.segment);
    assert_ptr_equal(vector_last(&samples->segments)->segment,
                     vector_last(&samples->entry->file.segments)->segment);
}

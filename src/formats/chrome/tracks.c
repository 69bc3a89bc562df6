/* The tracks of a Chrome trace, and their names and order, which may come after their events. */
#include "chrome.h"

#include <proftop/base/text.h>

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

uint32_t chrome_track(struct chrome_reader *self, int64_t process, int64_t thread,
                      enum track_kind kind)
{
    track_list *tracks = &self->reader.draft.tracks;
    if (self->last_track != NO_INDEX) {
        const struct track *last = &tracks->items[self->last_track];
        if (last->thread == thread && last->process == process && last->kind == kind)
            return self->last_track;
    }
    struct map_key key = {(uint64_t)process, (uint64_t)thread, kind};
    self->last_track = map_get_or_put(&self->reader.tracks, key, tracks->count);
    if (self->last_track == tracks->count)
        vector_push(tracks, (struct track){.kind = kind, .process = process, .thread = thread});
    return self->last_track;
}

static struct map_key process_key(int64_t process)
{
    return (struct map_key){(uint64_t)process, 0, 0};
}

static struct map_key thread_key(int64_t process, int64_t thread)
{
    return (struct map_key){(uint64_t)process, (uint64_t)thread, 1};
}

static struct track_notes *notes_to_write(struct chrome_reader *self, struct map_key key)
{
    uint32_t index = map_get_or_put(&self->notes_index, key, self->notes.count);
    if (index == self->notes.count)
        vector_push(&self->notes, (struct track_notes){0});
    return &self->notes.items[index];
}

struct track_notes *chrome_process_notes(struct chrome_reader *self, int64_t process)
{
    return notes_to_write(self, process_key(process));
}

static struct track_notes notes_on(const struct chrome_reader *self, struct map_key key)
{
    uint32_t index = map_get(&self->notes_index, key);
    return index == NO_INDEX ? (struct track_notes){0} : self->notes.items[index];
}

atom chrome_process_name(const struct chrome_reader *self, int64_t process)
{
    return notes_on(self, process_key(process)).name;
}

atom chrome_process_labels(const struct chrome_reader *self, int64_t process)
{
    return notes_on(self, process_key(process)).labels;
}

atom chrome_thread_name(const struct chrome_reader *self, int64_t process, int64_t thread)
{
    return notes_on(self, thread_key(process, thread)).name;
}

static atom trimmed(atom text)
{
    size_t length = strlen(atom_text(text));
    while (length && atom_text(text)[length - 1] == ' ')
        length--;
    return atom_from_bytes(atom_text(text), length);
}

void chrome_note_metadata(struct chrome_reader *self, const struct trace_event *event,
                          const struct event_value *values)
{
    const char *what = atom_text(event->name);
    bool of_process = starts_with(what, "process_");
    if (!of_process && !starts_with(what, "thread_"))
        return;
    what = strchr(what, '_') + 1;
    struct track_notes *notes = notes_to_write(
        self, of_process ? process_key(event->process) : thread_key(event->process, event->thread));
    for (const struct event_value *value = values; value < values + event->value_count; value++) {
        if (strcmp(atom_text(value->key), what) != 0)
            continue;
        if (strcmp(what, "name") == 0) {
            notes->name = trimmed(value->text);
        } else if (strcmp(what, "labels") == 0) {
            notes->labels = trimmed(value->text);
        } else if (strcmp(what, "sort_index") == 0 && fabs(value->number) < 1e18) {
            notes->order = (int64_t)value->number;
            notes->has_order = true;
        }
    }
}

void chrome_note_placement(struct chrome_reader *self, const struct trace_event *event,
                           const struct op_placement *placement)
{
    if (placement->device_family)
        notes_to_write(self, process_key(event->process))->device_family = placement->device_family;
    if (placement->thread_name) {
        struct track_notes *notes = notes_to_write(self, thread_key(event->process, event->thread));
        /* Without a GPU the backward pass runs on the main thread, which keeps its name. */
        if (strcmp(atom_text(notes->given_name), "main") != 0)
            notes->given_name = placement->thread_name;
    }
}

static atom spell_id(const char *noun, int64_t id)
{
    if (id == FIRST_TEXT_ID)
        return atom_from(noun);
    return id_text(id) ? id_text(id) : atom_printf("%s %" PRId64, noun, id);
}

static atom device_name(const struct track *track, struct track_notes process)
{
    const char *label = atom_text(process.labels);
    if (!process.device_family)
        return NO_ATOM;
    if (strchr(label, ' ') && isdigit((unsigned char)label[strlen(label) - 1]))
        return process.labels;
    const char *family = atom_text(process.device_family);
    const char *text = atom_text(id_text(track->process));
    if (merged_plain_id(text) != text)
        return atom_printf("%s %s", family, merged_plain_id(text));
    return spell_id(family, process.has_first_id ? process.first_id : track->process);
}

static atom thread_name(const struct chrome_reader *self, const struct track *track,
                        struct track_notes thread)
{
    if (track->kind == TRACK_ASYNC)
        return atom_from("async");
    if (self->is_kineto && !track->device && track->thread == track->process)
        return atom_from("main");
    if (thread.given_name)
        return thread.given_name;
    if (track->device && track->thread == -1)
        return atom_from("device");
    if (thread.name)
        return thread.name;
    return spell_id(track->device ? "stream" : "thread", track->thread);
}

/* Text ids have no order of their own, so they follow the numbers, and then go by name. */
static int64_t order_of(struct track_notes notes, int64_t id)
{
    if (notes.has_order)
        return notes.order;
    return id_text(id) ? INT64_MAX : id;
}

void chrome_describe(const struct reader *reader, struct draft *draft)
{
    const struct chrome_reader *self = (const struct chrome_reader *)reader;
    vector_each (track, &draft->tracks) {
        struct track_notes process = notes_on(self, process_key(track->process));
        struct track_notes thread = notes_on(self, thread_key(track->process, track->thread));
        if (track->kind == TRACK_STREAM || track->kind == TRACK_NOTES)
            track->device = device_name(track, process);
        track->name = thread_name(self, track, thread);
        track->process_name = process.name ? process.name : spell_id("process", track->process);
        track->process_order = order_of(process, track->process);
        track->thread_order = order_of(thread, track->thread);
        if (self->is_kineto && !track->device && strcmp(atom_text(track->name), "main") == 0)
            track->thread_order = INT64_MIN;
        if (self->dialect->describe)
            self->dialect->describe(self, track);
    }
    if (self->is_kineto)
        lightning_set_steps_apart(draft);
}

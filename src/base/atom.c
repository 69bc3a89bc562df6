#include <proftop/base/atom.h>

#include <proftop/base/buffer.h>
#include <proftop/base/hash.h>
#include <proftop/base/text.h>

#include <pthread.h>

enum { PAGE_ENTRIES = 1 << 14, PAGE_COUNT = 1 << 16, ARENA_BYTES = 1 << 18, CACHE_SLOTS = 1 << 13 };

struct entry {
    const char *text;
    uint32_t length, hash;
};

/* Pages and texts never move, so whoever holds an id reads them without the lock. */
static struct entry *pages[PAGE_COUNT];

static struct {
    pthread_mutex_t lock;
    atom *slots, newest;
    size_t capacity;
    char *arena;
    size_t arena_left;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Thread_local atom recently_used[CACHE_SLOTS];

static struct entry *entry_of(atom id)
{
    return &pages[id / PAGE_ENTRIES][id % PAGE_ENTRIES];
}

static bool spells(atom id, const struct entry *wanted)
{
    const struct entry *entry = entry_of(id);
    return entry->hash == wanted->hash && entry->length == wanted->length &&
           memcmp(entry->text, wanted->text, wanted->length) == 0;
}

static atom *slot_for(const struct entry *wanted)
{
    size_t mask = pool.capacity - 1;
    size_t at = wanted->hash & mask;
    while (pool.slots[at] && !spells(pool.slots[at], wanted))
        at = (at + 1) & mask;
    return &pool.slots[at];
}

static void grow_table(void)
{
    free(pool.slots);
    pool.capacity = pool.capacity ? pool.capacity * 2 : 1024;
    pool.slots = allocate_zeroed(pool.capacity, sizeof *pool.slots);
    for (atom id = 1; id <= pool.newest; id++)
        *slot_for(entry_of(id)) = id;
}

static atom add_entry(struct entry entry)
{
    size_t size = (size_t)entry.length + 1;
    if (size > pool.arena_left) {
        pool.arena_left = MAX(size, (size_t)ARENA_BYTES);
        pool.arena = allocate_zeroed(pool.arena_left, 1);
    }
    entry.text = memcpy(pool.arena, entry.text, entry.length);
    pool.arena += size;
    pool.arena_left -= size;

    atom id = ++pool.newest;
    if (id / PAGE_ENTRIES == PAGE_COUNT)
        out_of_memory();
    if (!pages[id / PAGE_ENTRIES])
        pages[id / PAGE_ENTRIES] = allocate(PAGE_ENTRIES, sizeof entry);
    *entry_of(id) = entry;
    return id;
}

static atom intern(const struct entry *wanted)
{
    pthread_mutex_lock(&pool.lock);
    if (pool.newest >= pool.capacity / 2)
        grow_table();
    atom *slot = slot_for(wanted);
    if (!*slot)
        *slot = add_entry(*wanted);
    atom id = *slot;
    pthread_mutex_unlock(&pool.lock);
    return id;
}

atom atom_from_bytes(const char *bytes, size_t length)
{
    if (!length)
        return NO_ATOM;
    struct entry wanted = {bytes, (uint32_t)length, (uint32_t)hash_bytes(bytes, length)};
    atom *cached = &recently_used[wanted.hash % CACHE_SLOTS];
    if (!*cached || !spells(*cached, &wanted))
        *cached = intern(&wanted);
    return *cached;
}

atom atom_from(const char *text)
{
    return atom_from_bytes(text, strlen(text));
}

atom atom_printf(const char *pattern, ...)
{
    struct buffer text = {0};
    BUFFER_ADD_ARGUMENTS(&text, pattern);
    atom id = atom_from_bytes(text.data, text.length);
    buffer_free(&text);
    return id;
}

const char *atom_text(atom id)
{
    return id ? entry_of(id)->text : "";
}

int atom_compare(atom a, atom b)
{
    return a == b ? 0 : compare_naturally(atom_text(a), atom_text(b));
}

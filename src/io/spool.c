#include <proftop/io/spool.h>

#include <proftop/base/vector.h>

#include <pthread.h>
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 18 };

struct packed_block {
    Bytef *bytes;
    uLongf length;
};

struct spool {
    pthread_mutex_t lock;
    VECTOR(struct packed_block) blocks;
    size_t tail_length, unpacked_block;
    Bytef tail[BLOCK_BYTES], unpacked[BLOCK_BYTES];
    int level;
};

struct spool *spool_create(void)
{
    struct spool *spool = allocate_zeroed(1, sizeof *spool);
    pthread_mutex_init(&spool->lock, NULL);
    spool->unpacked_block = SIZE_MAX;
    spool->level = Z_BEST_SPEED;
    return spool;
}

static void pack_tail(struct spool *spool)
{
    if (!spool->blocks.count && memcmp(spool->tail, "\x1f\x8b", 2) == 0)
        spool->level = Z_NO_COMPRESSION;
    struct packed_block block = {.length = compressBound(BLOCK_BYTES)};
    Bytef *roomy = allocate(block.length, 1);
    if (compress2(roomy, &block.length, spool->tail, BLOCK_BYTES, spool->level) != Z_OK)
        out_of_memory();
    block.bytes = duplicate(roomy, block.length, 1);
    free(roomy);
    vector_push(&spool->blocks, block);
    spool->tail_length = 0;
}

void spool_append(struct spool *spool, const char *bytes, size_t length)
{
    pthread_mutex_lock(&spool->lock);
    while (length) {
        size_t taken = MIN(length, BLOCK_BYTES - spool->tail_length);
        memcpy(spool->tail + spool->tail_length, bytes, taken);
        spool->tail_length += taken;
        bytes += taken;
        length -= taken;
        if (spool->tail_length == BLOCK_BYTES)
            pack_tail(spool);
    }
    pthread_mutex_unlock(&spool->lock);
}

static const Bytef *unpack(struct spool *spool, size_t index)
{
    const struct packed_block *block = &spool->blocks.items[index];
    uLongf length = BLOCK_BYTES;
    if (spool->unpacked_block != index &&
        uncompress(spool->unpacked, &length, block->bytes, block->length) != Z_OK)
        out_of_memory();
    spool->unpacked_block = index;
    return spool->unpacked;
}

size_t spool_read(struct spool *spool, uint64_t offset, char *out, size_t size)
{
    size_t index = offset / BLOCK_BYTES, within = offset % BLOCK_BYTES;
    pthread_mutex_lock(&spool->lock);
    if (index < spool->blocks.count) {
        size = MIN(size, BLOCK_BYTES - within);
        memcpy(out, unpack(spool, index) + within, size);
    } else if (index == spool->blocks.count && within < spool->tail_length) {
        size = MIN(size, spool->tail_length - within);
        memcpy(out, spool->tail + within, size);
    } else {
        size = 0;
    }
    pthread_mutex_unlock(&spool->lock);
    return size;
}

void spool_destroy(struct spool *spool)
{
    if (!spool)
        return;
    vector_each (block, &spool->blocks)
        free(block->bytes);
    vector_free(&spool->blocks);
    pthread_mutex_destroy(&spool->lock);
    free(spool);
}

#include "symbols/pe/msf.h"

#include <string.h>

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0"

typedef struct {
    char magic[32];
    uint32_t block_size, free_map, block_count, directory_size, unused, directory_map;
} superblock;

enum {
    MIN_BLOCK_SIZE = 512,
    MAX_BLOCK_SIZE = 64 * 1024
};

struct msf_file {
    binary_file *file;
    uint32_t block_size;
    uint32_t *directory;    // the number of streams, their sizes, then each one's blocks
    uint32_t *first_blocks; // where in the directory each stream's blocks are
};

bool msf_recognise(binary_file *file) {
    char magic[sizeof MAGIC];
    return binary_file_read(file, 0, magic, sizeof magic) && !memcmp(magic, MAGIC, sizeof magic);
}

static uint64_t blocks_for(const msf_file *msf, uint64_t size) {
    return (size + msf->block_size - 1) / msf->block_size;
}

static bool read_blocks(msf_file *msf, const uint32_t *blocks, uint64_t offset, uint8_t *buffer,
                        size_t size) {
    for (size_t count; size; size -= count, offset += count, buffer += count) {
        uint64_t block = blocks[offset / msf->block_size], within = offset % msf->block_size;
        count = MIN(size, msf->block_size - within);
        if (!binary_file_read(msf->file, block * msf->block_size + within, buffer, count))
            return false;
    }
    return true;
}

uint32_t msf_size(const msf_file *msf, uint32_t stream) {
    uint32_t size = stream < msf->directory[0] ? msf->directory[1 + stream] : 0;
    return size == UINT32_MAX ? 0 : size;
}

static bool locate_streams(msf_file *msf, size_t directory_words) {
    uint32_t count = msf->directory[0];
    if (count >= directory_words)
        return false;
    msf->first_blocks = g_new(uint32_t, count);
    uint64_t at = 1 + count, total_size = 0;
    for (uint32_t stream = 0; stream < count; stream++) {
        msf->first_blocks[stream] = at;
        at += blocks_for(msf, msf_size(msf, stream));
        total_size += msf_size(msf, stream);
    }
    return at <= directory_words && total_size <= binary_file_size(msf->file);
}

msf_file *msf_open(binary_file *file) {
    superblock header;
    if (!binary_file_read(file, 0, &header, sizeof header) || header.block_size < MIN_BLOCK_SIZE ||
        header.block_size > MAX_BLOCK_SIZE || header.directory_size < 4 ||
        header.directory_size > binary_file_size(file) ||
        (uint64_t)header.block_count * header.block_size > binary_file_size(file))
        return NULL;
    msf_file *msf = g_new(msf_file, 1);
    *msf = (msf_file){file, header.block_size, g_malloc(header.directory_size), NULL};
    size_t map_size = blocks_for(msf, header.directory_size) * 4;
    g_autofree uint32_t *map = g_malloc(map_size);
    if (!binary_file_read(file, (uint64_t)header.directory_map * header.block_size, map, map_size) ||
        !read_blocks(msf, map, 0, (uint8_t *)msf->directory, header.directory_size) ||
        !locate_streams(msf, header.directory_size / 4))
        g_clear_pointer(&msf, msf_close);
    return msf;
}

void msf_close(msf_file *msf) {
    if (!msf)
        return;
    g_free(msf->directory);
    g_free(msf->first_blocks);
    g_free(msf);
}

bool msf_read(msf_file *msf, uint32_t stream, uint64_t offset, void *buffer, size_t size) {
    return size && offset + size <= msf_size(msf, stream) &&
           read_blocks(msf, msf->directory + msf->first_blocks[stream], offset, buffer, size);
}

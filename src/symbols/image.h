// An executable or a library, whatever its format. Addresses are relative to the load bias: the
// virtual addresses of an ELF file, and the RVAs of a PE file.
#pragma once

#include "symbols/file.h"
#include "symbols/table.h"

typedef struct {
    uint64_t start, end;
} address_range;

static inline bool range_holds(address_range range, uint64_t address) {
    return range.start <= address && address < range.end;
}

// A part of the image that has bytes in the file.
typedef struct {
    address_range range;
    uint64_t offset;
    bool executable, writable;
} image_region;

typedef struct binary_image binary_image;

typedef struct {
    // Returns NULL for a file of another format. The image is the first member of the format's state.
    binary_image *(*open)(binary_file *file);
    void (*close)(binary_image *image);

    // Adds the tables of the image and of its debug file, the best first. `path` may be NULL.
    void (*load_symbols)(binary_image *image, const char *path, GPtrArray *tables);

    // The code around `address` that unwind data or the layout of import stubs gives as one piece.
    bool (*find_function)(binary_image *image, uint64_t address, address_range *function);

    // Whether `address` is in a stub that the linker made to call another module.
    bool (*is_stub)(binary_image *image, uint64_t address);

    // What the loader writes in the pointer at `slot`: a mangled name, or NULL and perhaps the address
    // of the function in this image that chooses the value.
    char *(*import_at)(binary_image *image, uint64_t slot, uint64_t *resolver);
} image_format;

struct binary_image {
    const image_format *format;
    binary_file *file;
    GArray *regions; // of image_region
    char *build_id;  // lower-case hex, or NULL
};

extern const image_format elf_format;

// Returns NULL for a file that is no x86-64 image. The file must outlive the image.
binary_image *image_open(binary_file *file);
void image_close(binary_image *image);

const image_region *image_region_at(const binary_image *image, uint64_t address);
bool image_read(binary_image *image, uint64_t address, void *buffer, size_t size);

// Reads as much of `size` as the region has left, and returns how much that was.
size_t image_read_some(binary_image *image, uint64_t address, void *buffer, size_t size);

// As binary_file_string and binary_file_scan, by address.
char *image_string(binary_image *image, uint64_t address, size_t limit);
bool image_scan(binary_image *image, address_range range, size_t record_size, binary_visitor *visit,
                void *context);

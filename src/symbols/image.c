#include "symbols/image.h"

static const image_format *const formats[] = {TICKWISE_IMAGE_FORMATS};

enum {
    MAX_REGIONS = 256
};

void image_add_region(binary_image *image, uint64_t address, uint64_t size, uint64_t offset,
                      region_kind kind) {
    uint64_t file_size = binary_file_size(image->file);
    image_region region = {{address, address + size}, offset, kind};
    if (offset <= file_size && size <= file_size - offset && address < region.range.end &&
        image->regions->len < MAX_REGIONS)
        g_array_append_val(image->regions, region);
}

binary_image *image_open(binary_file *file) {
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        binary_image *image = formats[i]->open(file);
        if (image)
            return image;
    }
    return NULL;
}

void image_close(binary_image *image) {
    if (!image)
        return;
    g_array_unref(image->regions);
    g_free(image->build_id);
    image->format->close(image);
}

char *image_code_sha256(binary_image *image) {
    file_range parts[MAX_REGIONS];
    size_t count = 0;
    for (size_t i = 0; i < image->regions->len; i++) {
        const image_region *region = &g_array_index(image->regions, image_region, i);
        if (region->kind == REGION_CODE)
            parts[count++] = (file_range){region->offset, region->range.end - region->range.start};
    }
    return count ? binary_file_parts_sha256(image->file, parts, count) : NULL;
}

const image_region *image_region_at(const binary_image *image, uint64_t address) {
    for (size_t i = 0; i < image->regions->len; i++) {
        const image_region *region = &g_array_index(image->regions, image_region, i);
        if (range_holds(region->range, address))
            return region;
    }
    return NULL;
}

bool image_is(const binary_image *image, uint64_t address, region_kind kind) {
    const image_region *region = image_region_at(image, address);
    return region && region->kind == kind;
}

static uint64_t offset_of(const image_region *region, uint64_t address) {
    return region->offset + (address - region->range.start);
}

size_t image_read_some(binary_image *image, uint64_t address, void *buffer, size_t size) {
    const image_region *region = image_region_at(image, address);
    if (!region)
        return 0;
    size = MIN(size, region->range.end - address);
    return binary_file_read(image->file, offset_of(region, address), buffer, size) ? size : 0;
}

bool image_read(binary_image *image, uint64_t address, void *buffer, size_t size) {
    return image_read_some(image, address, buffer, size) == size;
}

char *image_string(binary_image *image, uint64_t address, size_t limit) {
    const image_region *region = image_region_at(image, address);
    return region ? binary_file_string(image->file, offset_of(region, address), limit) : NULL;
}

bool image_scan(binary_image *image, address_range range, size_t record_size, binary_visitor *visit,
                void *context) {
    const image_region *region = image_region_at(image, range.start);
    return region && range.start <= range.end && range.end <= region->range.end &&
           binary_file_scan(image->file, offset_of(region, range.start), range.end - range.start, record_size,
                            visit, context);
}

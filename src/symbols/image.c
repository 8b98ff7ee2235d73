#include "symbols/image.h"

static const image_format *const formats[] = {TICKWISE_IMAGE_FORMATS};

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

const image_region *image_region_at(const binary_image *image, uint64_t address) {
    for (size_t i = 0; i < image->regions->len; i++) {
        const image_region *region = &g_array_index(image->regions, image_region, i);
        if (range_holds(region->range, address))
            return region;
    }
    return NULL;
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

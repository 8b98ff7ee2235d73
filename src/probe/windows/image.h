// A PE image as the loader has mapped it. The caller keeps it from being unloaded.
#pragma once

#include <stdint.h>
#include <windows.h>

typedef struct {
    const uint8_t *base;
    uint32_t size;
} loaded_image;

// The size is 0 for anything but an x64 image.
loaded_image image_at(const void *base);
// NULL unless all the bytes lie inside the image.
const void *image_bytes(loaded_image image, uint64_t offset, uint64_t size);
// Empty if the image has none. `kind` is an IMAGE_DIRECTORY_ENTRY constant.
IMAGE_DATA_DIRECTORY image_directory(loaded_image image, unsigned kind);

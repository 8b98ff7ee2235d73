#include "probe/windows/image.h"

const void *image_bytes(loaded_image image, uint64_t offset, uint64_t size) {
    return offset <= image.size && size <= image.size - offset ? image.base + offset : NULL;
}

static const IMAGE_NT_HEADERS64 *headers_of(loaded_image image) {
    const IMAGE_DOS_HEADER *start = image_bytes(image, 0, sizeof *start);
    const IMAGE_NT_HEADERS64 *headers = start ? image_bytes(image, start->e_lfanew, sizeof *headers) : NULL;
    return headers && headers->Signature == IMAGE_NT_SIGNATURE &&
                   headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR64_MAGIC
               ? headers
               : NULL;
}

loaded_image image_at(const void *base) {
    const uint32_t FIRST_PAGE = 4096;
    const IMAGE_NT_HEADERS64 *headers = headers_of((loaded_image){base, FIRST_PAGE});
    return (loaded_image){base, headers ? headers->OptionalHeader.SizeOfImage : 0};
}

IMAGE_DATA_DIRECTORY image_directory(loaded_image image, unsigned kind) {
    const IMAGE_NT_HEADERS64 *headers = headers_of(image);
    return headers && kind < headers->OptionalHeader.NumberOfRvaAndSizes
               ? headers->OptionalHeader.DataDirectory[kind]
               : (IMAGE_DATA_DIRECTORY){0};
}

#include "symbols/decode.h"

#include <Zydis/Zydis.h>

uint64_t decode_stub_slot(binary_image *image, uint64_t address) {
    uint8_t code[16];
    size_t size = image_read_some(image, address, code, sizeof code);
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction instruction;
    for (size_t at = 0;
         ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code + at, size - at, &instruction));) {
        at += instruction.length;
        if (instruction.mnemonic == ZYDIS_MNEMONIC_JMP && instruction.raw.disp.size &&
            instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE)
            return address + at + instruction.raw.disp.value;
        if (instruction.mnemonic != ZYDIS_MNEMONIC_ENDBR64)
            break;
    }
    return 0;
}

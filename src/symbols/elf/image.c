// The headers of an ELF file, and the bounds of its functions.
#include "symbols/elf/elf.h"

#include "unwind/eh_frame.h"

#include <gelf.h>
#include <string.h>

enum {
    MAX_NOTES_SIZE = 64 * 1024
};

static void read_build_id(elf_image *elf, Elf *handle, uint64_t offset, uint64_t size) {
    if (elf->image.build_id || size > MAX_NOTES_SIZE)
        return;
    Elf_Data *notes = elf_getdata_rawchunk(handle, offset, size, ELF_T_NHDR);
    GElf_Nhdr note;
    for (size_t at = 0, name, value; notes && (at = gelf_getnote(notes, at, &note, &name, &value));) {
        const uint8_t *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz && note.n_namesz == sizeof ELF_NOTE_GNU &&
            !memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU)) {
            elf->image.build_id = hex_string(bytes + value, note.n_descsz);
            return;
        }
    }
}

static void read_segments(elf_image *elf, Elf *handle) {
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(handle, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && segment.p_filesz <= binary_file_size(elf->image.file)) {
            image_region region = {{segment.p_vaddr, segment.p_vaddr + segment.p_filesz},
                                   segment.p_offset,
                                   segment.p_flags & PF_X,
                                   segment.p_flags & PF_W};
            g_array_append_val(elf->image.regions, region);
        } else if (segment.p_type == PT_GNU_EH_FRAME) {
            elf->eh_frame_hdr = segment.p_vaddr;
        } else if (segment.p_type == PT_NOTE) {
            read_build_id(elf, handle, segment.p_offset, segment.p_filesz);
        }
    }
}

static file_range contents(const GElf_Shdr *section) {
    return (file_range){section->sh_offset, section->sh_size};
}

static elf_symbol_section symbol_section(Elf *handle, const GElf_Shdr *section) {
    GElf_Shdr strings;
    if (!gelf_getshdr(elf_getscn(handle, section->sh_link), &strings))
        return (elf_symbol_section){0};
    return (elf_symbol_section){contents(section), contents(&strings)};
}

static void add_stubs(elf_image *elf, const GElf_Shdr *section, uint64_t usual_size) {
    if (elf->stub_count < G_N_ELEMENTS(elf->stubs))
        elf->stubs[elf->stub_count++] =
            (elf_stub_section){{section->sh_addr, section->sh_addr + section->sh_size},
                               section->sh_entsize ? section->sh_entsize : usual_size};
}

static void read_section(elf_image *elf, Elf *handle, const GElf_Shdr *section, const char *name) {
    if (section->sh_type == SHT_SYMTAB)
        elf->symtab = symbol_section(handle, section);
    else if (section->sh_type == SHT_DYNSYM)
        elf->dynsym = symbol_section(handle, section);
    else if (section->sh_type == SHT_NOTE)
        read_build_id(elf, handle, section->sh_offset, section->sh_size);
    else if (section->sh_type == SHT_NOBITS)
        return;
    else if (!strcmp(name, ".gnu_debuglink"))
        elf->debuglink = contents(section);
    else if (!strcmp(name, ".rela.plt"))
        elf->plt_relocations = contents(section);
    else if (!strcmp(name, ".rela.dyn"))
        elf->relocations = contents(section);
    else if (!strcmp(name, ".plt") || !strcmp(name, ".plt.sec") || !strcmp(name, ".iplt"))
        add_stubs(elf, section, 16);
    else if (!strcmp(name, ".plt.got"))
        add_stubs(elf, section, 8);
}

static void read_sections(elf_image *elf, Elf *handle) {
    size_t names;
    if (elf_getshdrstrndx(handle, &names))
        return;
    GElf_Shdr section;
    for (Elf_Scn *next = NULL; (next = elf_nextscn(handle, next)) && gelf_getshdr(next, &section);) {
        const char *name = elf_strptr(handle, names, section.sh_name);
        read_section(elf, handle, &section, name ? name : "");
    }
}

// libelf reads the headers only: it would hold each table whole, and the large ones are streamed.
static binary_image *open_image(binary_file *file) {
    elf_version(EV_CURRENT);
    Elf *handle = elf_begin(binary_file_descriptor(file), ELF_C_READ, NULL);
    const Elf64_Ehdr *header = elf64_getehdr(handle);
    elf_image *elf = NULL;
    if (header && header->e_machine == EM_X86_64) {
        elf = g_new0(elf_image, 1);
        elf->image = (binary_image){
            .format = &elf_format, .file = file, .regions = g_array_new(FALSE, FALSE, sizeof(image_region))};
        read_segments(elf, handle);
        read_sections(elf, handle);
    }
    elf_end(handle);
    return (binary_image *)elf;
}

static void close_image(binary_image *image) {
    elf_image *elf = (elf_image *)image;
    g_clear_pointer(&elf->imports, g_hash_table_unref);
    image_close(elf->debug_image);
    binary_file_close(elf->debug_file);
    g_free(elf);
}

static const elf_stub_section *stubs_at(const elf_image *elf, uint64_t address) {
    for (size_t i = 0; i < elf->stub_count; i++)
        if (range_holds(elf->stubs[i].range, address))
            return &elf->stubs[i];
    return NULL;
}

static bool is_stub(binary_image *image, uint64_t address) {
    return stubs_at((elf_image *)image, address);
}

static size_t read_for_cursor(void *image, uint64_t address, void *out, size_t size) {
    return image_read_some(image, address, out, size);
}

static bool find_unwind_entry(elf_image *elf, uint64_t address, address_range *function) {
    unwind_cursor cursor;
    cursor_open(&cursor, (unwind_source){read_for_cursor, elf});
    eh_frame_entry entry;
    if (!elf->eh_frame_hdr || !eh_frame_find(&cursor, elf->eh_frame_hdr, address, &entry))
        return false;
    *function = (address_range){entry.code.start, entry.code.end};
    return true;
}

// The stubs come first because they have one unwind entry between them, or none.
static bool find_function(binary_image *image, uint64_t address, address_range *function) {
    const elf_stub_section *stubs = stubs_at((elf_image *)image, address);
    if (stubs) {
        function->start = address - (address - stubs->range.start) % stubs->entry_size;
        function->end = function->start + stubs->entry_size;
        return true;
    }
    return find_unwind_entry((elf_image *)image, address, function);
}

const image_format elf_format = {
    .open = open_image,
    .close = close_image,
    .load_symbols = elf_load_symbols,
    .find_function = find_function,
    .is_stub = is_stub,
    .import_at = elf_import_at,
};

#include "recorder/python/python.h"

#include "protocol/python.h"
#include "recorder/python/lines.h"
#include "recorder/python/wording.h"

#include <string.h>

enum {
    // A program may compile new functions for ever. Past this, those not seen yet stay unnamed.
    MAX_NAME_BYTES = 32 << 20,
    BYTES_PER_NAME = 256,
    RECENT_SLOTS = 1 << 12,
};

typedef struct {
    uint64_t id;
    char *name;
    int32_t first_line;
    size_t line_table_size;
    uint8_t line_table[];
} known_object;

// A place in a function.
typedef struct {
    python_frame key; // without the runner
    uint32_t frame;
    int32_t first_line, line;
} place;

struct python_names {
    frame_table *frames;
    python_record interpreter;
    bool module_is_only_python;
    GHashTable *codes, *modules;
    size_t bytes;
    place recent[RECENT_SLOTS];
};

static void free_object(void *object) {
    g_free(((known_object *)object)->name);
    g_free(object);
}

python_names *python_names_new(frame_table *frames) {
    python_names *names = g_new0(python_names, 1);
    names->frames = frames;
    names->codes = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_object, NULL);
    names->modules = g_hash_table_new_full(g_int64_hash, g_int64_equal, free_object, NULL);
    return names;
}

void python_names_free(python_names *names) {
    g_hash_table_unref(names->codes);
    g_hash_table_unref(names->modules);
    g_free(names);
}

static void take_interpreter(python_names *names, const python_record *record) {
    names->interpreter = *record;
    symbol_module *module = frames_module(names->frames, frames_at(names->frames, record->start));
    g_autofree char *label = g_ascii_strdown(module ? symbol_module_label(module) : "", -1);
    names->module_is_only_python = g_str_has_prefix(label, "python") || g_str_has_prefix(label, "libpython");
}

static bool take_name(python_names *names, GHashTable *known, const python_name_record *record, size_t size) {
    size_t name_size = (size_t)record->name_length * record->letter_size;
    if (!record->letter_size || record->letter_size > sizeof(gunichar) || name_size > PYTHON_MAX_TEXT ||
        name_size > size || size - name_size > PYTHON_MAX_LINE_TABLE)
        return false;
    if (g_hash_table_contains(known, &record->id) || names->bytes > MAX_NAME_BYTES)
        return true;
    const uint8_t *content = (const uint8_t *)(record + 1);
    known_object *object = g_malloc(sizeof *object + size - name_size);
    object->id = record->id;
    object->name = python_text(content, record->name_length, record->letter_size);
    object->first_line = MAX(record->first_line, 0);
    object->line_table_size = size - name_size;
    memcpy(object->line_table, content + name_size, object->line_table_size);
    g_hash_table_add(known, object);
    names->bytes += size + BYTES_PER_NAME;
    return true;
}

bool python_take_record(python_names *names, const record_header *record, size_t size) {
    if (record->type == RECORD_PYTHON) {
        if (size == sizeof(python_record))
            take_interpreter(names, (const void *)record);
        return size == sizeof(python_record);
    }
    return size >= sizeof(python_name_record) &&
           take_name(names, record->type == RECORD_PYTHON_CODE ? names->codes : names->modules,
                     (const void *)record, size - sizeof(python_name_record));
}

static unsigned minor_version(const python_names *names) {
    return names->interpreter.version >> 16 & 0xff;
}

static place look_up(python_names *names, python_frame key) {
    uint64_t code_id = key.code, module_id = key.module;
    key.runner = 0;
    place *recent = &names->recent[(code_id ^ module_id ^ key.instruction) % RECENT_SLOTS];
    if (recent->frame && memcmp(&recent->key, &key, sizeof key) == 0)
        return *recent;
    const known_object *code = g_hash_table_lookup(names->codes, &code_id);
    const known_object *module = g_hash_table_lookup(names->modules, &module_id);
    symbol_name name = python_name(module ? module->name : "", code ? code->name : "");
    place found = {key, frames_named(names->frames, name.class_name, name.method_name, name.method_desc), 0,
                   0};
    symbol_name_clear(&name);
    if (code && module) {
        found.first_line = code->first_line;
        found.line = python_line_at(code->line_table, code->line_table_size, minor_version(names),
                                    code->first_line, key.instruction);
        *recent = found;
    }
    return found;
}

// A host that has the interpreter linked in shares a module with it, and its frames must stay.
static bool is_plumbing(const python_names *names, uint64_t address) {
    return names->module_is_only_python && address >= names->interpreter.start &&
           address < names->interpreter.end;
}

static bool is_all_plumbing(python_names *names, const uint64_t *words, unsigned count) {
    while (count && (is_plumbing(names, words[count - 1] - 1) ||
                     frames_at(names->frames, words[count - 1] - 1) == FRAME_OF_PROBE))
        count--;
    return !count;
}

// A callee such as "Shop.open:14".
static uint32_t line_as_frame(python_names *names, uint32_t function, int32_t line) {
    const symbol_name *name = frames_name(names->frames, function);
    g_autofree char *method = g_strdup_printf("%s:%d", name->method_name, line);
    return frames_named(names->frames, name->class_name, method, "");
}

unsigned python_merge(python_names *names, uint32_t flags, const uint64_t *words, unsigned count,
                      bool is_allocation, uint32_t *out) {
    const python_frame *frames = (const python_frame *)(words + count);
    unsigned left = sample_python_frames(flags), depth = 0;
    int32_t calling_line = 0;
    for (unsigned native = count + 1; native-- > 0;) {
        bool runs_python = left && frames[left - 1].runner == native;
        if (runs_python && left == sample_python_frames(flags) && flags & SAMPLE_PYTHON_CUT)
            out[depth++] = FRAME_OMITTED;
        for (; left && frames[left - 1].runner == native; left--) {
            place at = look_up(names, frames[left - 1]);
            out[depth++] =
                frames_with_lines(names->frames, at.frame, (frame_lines){at.first_line, calling_line});
            calling_line = at.line;
        }
        // Which line allocated says more than how the interpreter went about it.
        if (is_allocation && runs_python && !left && calling_line && is_all_plumbing(names, words, native)) {
            out[depth] = line_as_frame(names, out[depth - 1], calling_line);
            return depth + 1;
        }
        // What the innermost function has called stays, since it may be a sort, the collector or the GIL.
        // So does the thread's root, which the samples without Python frames share.
        if (native == count || runs_python || (left && depth && is_plumbing(names, words[native] - 1)))
            continue;
        uint32_t frame = frames_at(names->frames, words[native] - 1);
        if (frame != FRAME_OF_PROBE) {
            out[depth++] = frames_with_lines(names->frames, frame, (frame_lines){0, calling_line});
            calling_line = 0;
        }
    }
    return left ? 0 : depth;
}

char *python_explain(const python_names *names) {
    if (!names || names->interpreter.support == PYTHON_READABLE)
        return NULL;
    uint32_t version = names->interpreter.version;
    g_autofree char *which = version ? g_strdup_printf("%u.%u", version >> 24, minor_version(names))
                                     : g_strdup_printf("3.%d or older", PYTHON_OLDEST_MINOR - 1);
    return g_strdup_printf(
        "Python functions are not shown, only the interpreter's native frames: this is %sPython "
        "%s, and tickwise reads the standard releases of CPython 3.%d to 3.%d.",
        names->interpreter.support == PYTHON_UNKNOWN_BUILD ? "a free-threaded or special build of "
        : version && (version & 0xf0) != 0xf0              ? "a preview of "
                                                           : "",
        which, PYTHON_OLDEST_MINOR, PYTHON_NEWEST_MINOR);
}

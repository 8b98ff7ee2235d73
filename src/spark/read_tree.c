// Reads the call trees. In today's layout a thread holds all its nodes in one list, and nodes name
// their callees by index. In the older one each node holds its callees.
#include "spark/read_internal.h"

// Far above any real weight, and low enough that no sum of weights overflows.
#define MAX_WEIGHT 1e18
// Less than this part of a node is what rounding leaves when its callees are subtracted.
#define ROUNDING 1e-9

typedef enum {
    UNKNOWN,
    CLASS,
    METHOD,
    DESC,
    LINE,
    TIME,
    TIMES,
    CHILD,
    REFS
} role;

enum {
    FIELD_COUNT = 10,
    SMALL_NODE_BYTES = 20, // with a weight and a short name
};
static const role thread_roles[FIELD_COUNT] = {
    [SPARK_THREAD_NAME] = METHOD, [SPARK_THREAD_TIME] = TIME, [SPARK_THREAD_CHILD] = CHILD,
    [SPARK_THREAD_TIMES] = TIMES, [SPARK_THREAD_REFS] = REFS,
};
static const role node_roles[FIELD_COUNT] = {
    [SPARK_NODE_TIME] = TIME,     [SPARK_NODE_CHILD] = CHILD, [SPARK_NODE_CLASS] = CLASS,
    [SPARK_NODE_METHOD] = METHOD, [SPARK_NODE_LINE] = LINE,   [SPARK_NODE_DESC] = DESC,
    [SPARK_NODE_TIMES] = TIMES,   [SPARK_NODE_REFS] = REFS,
};

#define BIT(type) (1u << (type))
static const unsigned allowed_types[] = {
    [UNKNOWN] = ~0u,
    [CLASS] = BIT(WIRE_BYTES),
    [METHOD] = BIT(WIRE_BYTES),
    [DESC] = BIT(WIRE_BYTES),
    [LINE] = BIT(WIRE_VARINT),
    [TIME] = BIT(WIRE_FIXED64),
    [TIMES] = BIT(WIRE_BYTES) | BIT(WIRE_FIXED64),
    [CHILD] = BIT(WIRE_BYTES),
    [REFS] = BIT(WIRE_BYTES) | BIT(WIRE_VARINT),
};

typedef struct {
    uint32_t *items;
    size_t count, capacity;
} number_list;

typedef struct {
    uint32_t offset, parent;
} pending_node;

typedef struct {
    spark_file *file;
    wire_span bytes;
    spark_frames *frames;
    size_t node_capacity;
    size_t seen;           // nodes found so far, with those that weigh nothing
    number_list listed;    // offsets of the thread's nodes; SPARK_NONE once one has a caller
    number_list nested;    // offsets of the callees inside the current node
    number_list refs;      // indexes of the current node's callees in `listed`
    pending_node *pending; // a stack, which keeps deep trees off the C stack
    size_t pending_count, pending_capacity;
    GError **error;
} tree_reader;

static wire_span all_bytes(const spark_file *file) {
    size_t size;
    const uint8_t *start = g_bytes_get_data(file->bytes, &size);
    return (wire_span){start, start + size};
}

// The offset is that of a length prefix which has been checked before.
static wire_span message_at(wire_span bytes, uint32_t offset) {
    wire_span message = {bytes.end, bytes.end};
    bytes.at += offset;
    wire_bytes(&bytes, &message);
    return message;
}

wire_span spark_file_message(const spark_file *file, const spark_node *node) {
    return node ? message_at(all_bytes(file), node->offset) : all_bytes(file);
}

static role role_of(const wire_field *field, bool is_thread) {
    return field->number < FIELD_COUNT ? (is_thread ? thread_roles : node_roles)[field->number] : UNKNOWN;
}

static bool refuse_size(tree_reader *reader) {
    return spark_refuse(reader->error, "it has more than the limit of %d call tree nodes", SPARK_MAX_NODES);
}

static bool append(tree_reader *reader, number_list *list, uint32_t number) {
    if (list->count == SPARK_MAX_NODES)
        return refuse_size(reader);
    if (!spark_reserve(&list->items, &list->capacity, list->count + 1, sizeof number, reader->error))
        return false;
    list->items[list->count++] = number;
    return true;
}

static bool read_refs(tree_reader *reader, wire_span packed) {
    while (wire_size(packed)) {
        uint64_t index;
        if (wire_varint(&packed, &index) != WIRE_OK)
            return spark_refuse_wire(reader->error, WIRE_INVALID);
        if (!append(reader, &reader->refs, MIN(index, SPARK_NONE)))
            return false;
    }
    return true;
}

static bool add_weights(tree_reader *reader, wire_span packed, double *sum) {
    double total = *sum;
    for (double weight; wire_double(&packed, &weight); total += weight)
        if (!(weight >= 0 && weight <= MAX_WEIGHT))
            return spark_refuse(reader->error, "it is damaged: a node weighs %g", weight);
    *sum = total;
    return !wire_size(packed) || spark_refuse_wire(reader->error, WIRE_INVALID);
}

// Reads a node's own fields, and leaves its callees in `nested` and `refs`.
static bool read_fields(tree_reader *reader, spark_node *node, spark_frame *frame) {
    double single_weight = 0;
    size_t windows = 0;
    reader->nested.count = reader->refs.count = 0;
    for (wire_span rest = message_at(reader->bytes, node->offset); wire_size(rest);) {
        wire_field field;
        if (wire_next(&rest, &field) != WIRE_OK)
            return spark_refuse_wire(reader->error, WIRE_INVALID);
        role meaning = role_of(&field, frame->is_thread);
        if (!(allowed_types[meaning] & BIT(field.type)))
            return spark_refuse_wire(reader->error, WIRE_INVALID);
        bool ok = true;
        uint64_t line;
        switch (meaning) {
        case CLASS:
            frame->class_name = field.content;
            break;
        case METHOD:
            frame->method_name = field.content;
            break;
        case DESC:
            frame->method_desc = field.content;
            break;
        case LINE:
            wire_varint(&field.content, &line);
            frame->line = (int32_t)line;
            break;
        case TIME:
            single_weight = 0;
            ok = add_weights(reader, field.content, &single_weight);
            break;
        case TIMES:
            windows += wire_size(field.content) / sizeof(double);
            ok = add_weights(reader, field.content, &node->total);
            break;
        case CHILD:
            ok = append(reader, &reader->nested, field.start - reader->bytes.at);
            break;
        case REFS:
            ok = read_refs(reader, field.content);
            break;
        case UNKNOWN:
            break;
        }
        if (!ok)
            return false;
    }
    if (windows == 0)
        node->total = single_weight;
    return windows <= reader->file->window_count ||
           spark_refuse(reader->error, "it is cut short or damaged: a node has more weights than there "
                                       "are time windows");
}

static bool push(tree_reader *reader, uint32_t offset, uint32_t parent) {
    if (++reader->seen > SPARK_MAX_NODES)
        return refuse_size(reader);
    if (!spark_reserve(&reader->pending, &reader->pending_capacity, reader->pending_count + 1,
                       sizeof *reader->pending, reader->error))
        return false;
    __builtin_prefetch(reader->bytes.at + offset);
    reader->pending[reader->pending_count++] = (pending_node){offset, parent};
    return true;
}

// Pushes backwards, so that callees come off the stack in the file's order.
static bool push_callees(tree_reader *reader, uint32_t parent, bool is_thread) {
    if (is_thread) {
        reader->listed.count = 0;
        if (reader->refs.count) {
            number_list emptied = reader->listed;
            reader->listed = reader->nested;
            reader->nested = emptied;
        }
    }
    for (size_t i = reader->refs.count; i--;) {
        uint32_t index = reader->refs.items[i];
        if (index >= reader->listed.count)
            return spark_refuse(reader->error, "it is damaged: a node calls one that does not exist");
        if (reader->listed.items[index] == SPARK_NONE)
            return spark_refuse(reader->error, "it is damaged: a node has two callers, or is in a cycle");
        if (!push(reader, reader->listed.items[index], parent))
            return false;
        reader->listed.items[index] = SPARK_NONE;
    }
    for (size_t i = reader->nested.count; i--;)
        if (!push(reader, reader->nested.items[i], parent))
            return false;
    return true;
}

static bool read_node(tree_reader *reader, pending_node next) {
    spark_file *file = reader->file;
    spark_frame frame = {.is_thread = next.parent == SPARK_NONE};
    spark_node node = {.parent = next.parent, .offset = next.offset, .end = file->tree.node_count + 1};
    node.depth = frame.is_thread ? 0 : file->tree.nodes[next.parent].depth + 1;
    if (node.depth > SPARK_MAX_DEPTH)
        return spark_refuse(reader->error, "its calls nest deeper than the limit of %d", SPARK_MAX_DEPTH);
    if (!read_fields(reader, &node, &frame))
        return false;
    if (node.total == 0)
        return true;
    if (!spark_frames_assign(reader->frames, &frame, &node, reader->error) ||
        !spark_reserve(&file->tree.nodes, &reader->node_capacity, node.end, sizeof node, reader->error))
        return false;
    file->tree.nodes[file->tree.node_count++] = node;
    return push_callees(reader, file->tree.node_count - 1, frame.is_thread);
}

// Goes from callees to callers; until a node's turn comes, `self` gathers the weight of its callees.
static void settle(spark_file *file) {
    for (uint32_t i = file->tree.node_count; i--;) {
        spark_node *node = &file->tree.nodes[i];
        double self = node->total - node->self;
        node->self = self > node->total * ROUNDING ? self : 0;
        if (node->parent == SPARK_NONE) {
            file->tree.total += node->total;
            continue;
        }
        spark_node *caller = &file->tree.nodes[node->parent];
        caller->self += node->total;
        caller->end = MAX(caller->end, node->end);
    }
}

static uint32_t thread_offset(const tree_reader *reader, const GArray *threads, guint which) {
    return g_array_index(threads, const uint8_t *, which) - reader->bytes.at;
}

// Counting the threads' lists takes a small part of the time that reading them up to the limit would.
static bool check_size(tree_reader *reader, const GArray *threads) {
    size_t count = 0;
    for (guint i = 0; i < threads->len; i++) {
        wire_span rest = message_at(reader->bytes, thread_offset(reader, threads, i));
        for (wire_field field; wire_next(&rest, &field) == WIRE_OK;)
            count += field.number == SPARK_THREAD_CHILD;
    }
    return count <= SPARK_MAX_NODES || refuse_size(reader);
}

bool spark_read_tree(spark_file *file, const GArray *threads, GError **error) {
    tree_reader reader = {
        .file = file, .bytes = all_bytes(file), .frames = spark_frames_new(file), .error = error};
    bool ok = wire_size(reader.bytes) / SMALL_NODE_BYTES <= SPARK_MAX_NODES || check_size(&reader, threads);
    for (guint i = 0; ok && i < threads->len; i++) {
        ok = push(&reader, thread_offset(&reader, threads, i), SPARK_NONE);
        while (ok && reader.pending_count)
            ok = read_node(&reader, reader.pending[--reader.pending_count]);
    }
    if (ok) {
        settle(file);
        spark_tree_label(&file->tree, file->texts);
    }
    spark_frames_free(reader.frames);
    g_free(reader.listed.items);
    g_free(reader.nested.items);
    g_free(reader.refs.items);
    g_free(reader.pending);
    return ok;
}

uint32_t spark_file_window_weights(const spark_file *file, const spark_node *node, double *weights) {
    wire_span rest = spark_file_message(file, node);
    uint32_t count = 0;
    for (wire_field field; wire_next(&rest, &field) == WIRE_OK;)
        if (role_of(&field, node->parent == SPARK_NONE) == TIMES)
            while (wire_double(&field.content, &weights[count]))
                count++;
    if (count == 0)
        weights[count++] = node->total;
    return count;
}

#include "unwind/rule_cache.h"

_Atomic uint64_t rule_tables[2][RULE_TABLE_SIZE];

static bool is_whole_words(int64_t bytes, int64_t most) {
    return bytes > 0 && bytes % 8 == 0 && bytes / 8 <= most;
}

frame_rule rule_from_row(const cfi_row *row, bool is_signal_frame) {
    cfi_rule cfa = row->cfa, pc = row->registers[REGISTER_PC], bp = row->registers[REGISTER_BP];
    if (pc.kind == CFI_UNDEFINED)
        return (frame_rule){.kind = RULE_ROOT};

    int64_t bp_depth = (int64_t) - (uint64_t)bp.operand;
    // A plain rule reads only inside its frame, so the walk needs no bounds check for rbp.
    bool bp_saved =
        bp.kind == CFI_AT_OFFSET && is_whole_words(bp_depth, UINT8_MAX) && bp_depth <= cfa.operand;
    bool is_plain = !is_signal_frame && cfa.kind == CFI_IS_REGISTER &&
                    (cfa.base == REGISTER_SP || cfa.base == REGISTER_BP) &&
                    is_whole_words(cfa.operand, UINT16_MAX) && pc.kind == CFI_AT_OFFSET && pc.operand == -8 &&
                    row->registers[REGISTER_SP].kind == CFI_UNCHANGED &&
                    (bp_saved || bp.kind == CFI_UNCHANGED);
    if (!is_plain)
        return (frame_rule){.kind = RULE_COMPLEX};
    return (frame_rule){cfa.operand / 8, bp_saved ? bp_depth / 8 : 0,
                        cfa.base == REGISTER_SP ? RULE_FROM_SP : RULE_FROM_BP};
}

void rule_cache_store(uint64_t key, frame_rule rule, bool is_return_address) {
    unsigned table = !is_return_address || rule_cache_entry(0, key).word;
    rule_entry entry = {.rule = rule, .key_high = key >> RULE_INDEX_BITS};
    atomic_store_explicit(rule_cache_slot(table, key), entry.word, memory_order_relaxed);
}

void rule_cache_forget(uint64_t start, uint64_t end) {
    // A key's neighbours in the same 64 KiB go too, which costs only deriving them again.
    uint64_t first = start >> RULE_INDEX_BITS, last = end >> RULE_INDEX_BITS;
    for (unsigned table = 0; table < 2; table++) {
        for (unsigned index = 0; index < RULE_TABLE_SIZE; index++) {
            _Atomic uint64_t *slot = &rule_tables[table][index];
            rule_entry entry = {.word = atomic_load_explicit(slot, memory_order_relaxed)};
            if (entry.word && entry.key_high >= first && entry.key_high <= last)
                atomic_store_explicit(slot, 0, memory_order_relaxed);
        }
    }
}

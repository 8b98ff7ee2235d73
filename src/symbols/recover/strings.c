#include "symbols/recover/strings.h"

#include "symbols/recover/cxx.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define WORD "[A-Za-z_]\\w*"
#define MEMBER "(?:operator ?(?:\\(\\)|[^\\w\\s(]+)|~?" WORD ")"
#define QUALIFIED "(?:" WORD "::)+" MEMBER
#define SPECIFIERS                                                                                           \
    "(?:(?:static|virtual|constexpr|const|typename|struct|class|enum|unsigned|signed|long|short) )*"
#define BUILT_IN "(?:void|bool|char|int|long|short|float|double|auto|\\w+_t|(?:\\w+::)+\\w+|\\w+(?= ?[*&]))"
#define DECLARATOR "(?: const)?[ *&]+(?:__cdecl )?"
#define PARAMETERS "\\([^\"]*\\)(?: const| volatile| &&?| noexcept)* ?(?:\\[.*|::.*)?$"

enum {
    MAX_PHRASE = 60,
    MAX_WORD = 24
};

// Each pattern's first group is the subject. They are matched against text without template arguments.
static struct {
    string_kind kind;
    const char *pattern;
    GRegex *compiled;
} forms[] = {
    {STRING_LIBRARY, "^(vector::(?:_M_(?!range_check)\\w+|reserve))", NULL},
    // The library's other checks are inlined everywhere.
    {STRING_NOTHING,
     "^(?:basic_string|cannot create std::|(?:std|vector|deque|array|(?:unordered_)?map|bitset)::)", NULL},
    {STRING_SIGNATURE, "^" SPECIFIERS "[\\w:]+" DECLARATOR "(" QUALIFIED ")" PARAMETERS, NULL},
    {STRING_SIGNATURE, "^" SPECIFIERS BUILT_IN DECLARATOR "(" MEMBER ")" PARAMETERS, NULL},
    {STRING_SIGNATURE, "^((?:" WORD "::)*(" WORD ")::~?\\2)" PARAMETERS, NULL},
    {STRING_MENTION, "^\\[?(" QUALIFIED ")(?:\\(\\):?|\\]:?|:(?!:)| -) ", NULL},
    {STRING_MENTION, "^(" QUALIFIED ")(?:$|\\(\\)| )", NULL},
    {STRING_FILE, "^(?:[^%\\n]*[/\\\\])?([\\w+-]+\\.(?:c|cc|cpp|cxx))(?::\\d+)?$", NULL},
    {STRING_WORD, "^([A-Za-z]{2,16}(?:[_.:][A-Za-z]{2,16}){1,7}|[A-Z]?[a-z]{2,16}(?:[A-Z][a-z]{2,16}){1,7})$",
     NULL},
};

static gpointer compile_forms(gpointer unused G_GNUC_UNUSED) {
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        forms[i].compiled = g_regex_new(forms[i].pattern, G_REGEX_RAW, 0, NULL);
    return NULL;
}

// Keys, passwords and addresses have digits or punctuation, or are one long word.
static bool is_phrase(const char *text) {
    size_t words = 0;
    for (size_t length; *text; text += length + strspn(text + length, " ")) {
        length = strcspn(text, " ");
        size_t letters = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z "_-'\"(");
        const char *rest = text + letters;
        if (*rest == '%')
            rest += 1 + strspn(rest + 1, "dsuxlzfgc");
        if (length > MAX_WORD || rest + strspn(rest, ".,:;!?'\")\n") != text + length)
            return false;
        words += letters > 2;
    }
    return words >= 2;
}

static char *shortened(const char *phrase) {
    char *text =
        strlen(phrase) > MAX_PHRASE ? g_strdup_printf("%.*s...", MAX_PHRASE, phrase) : g_strdup(phrase);
    return g_strstrip(g_strdelimit(text, "\"", '\''));
}

static bool match_forms(const char *text, string_kind *kind, char **subject) {
    static GOnce once = G_ONCE_INIT;
    g_once(&once, compile_forms, NULL);
    g_autofree char *plain = cxx_plain(text);
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match(forms[i].compiled, plain, 0, &match)) {
            *kind = forms[i].kind;
            *subject = *kind == STRING_NOTHING ? NULL : g_match_info_fetch(match, 1);
            return true;
        }
    }
    return false;
}

string_kind string_classify(const char *text, char **subject) {
    if (!g_str_is_ascii(text))
        return STRING_NOTHING;
    string_kind kind = STRING_NOTHING;
    bool may_have_form = strpbrk(text, "(:.") || !strchr(text, ' ');
    if ((may_have_form && match_forms(text, &kind, subject)) || !is_phrase(text))
        return kind;
    *subject = shortened(text);
    return STRING_PHRASE;
}

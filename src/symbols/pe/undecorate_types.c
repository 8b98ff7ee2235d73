// Types. They are written left to right, so a pointer to an array reads "int[4]*".
#include "symbols/pe/undecorate_internal.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *code, *name;
} primitives[] = {
    {"X", "void"},
    {"D", "char"},
    {"C", "signed char"},
    {"E", "unsigned char"},
    {"F", "short"},
    {"G", "unsigned short"},
    {"H", "int"},
    {"I", "unsigned int"},
    {"J", "long"},
    {"K", "unsigned long"},
    {"M", "float"},
    {"N", "double"},
    {"O", "long double"},
    {"_N", "bool"},
    {"_J", "__int64"},
    {"_K", "unsigned __int64"},
    {"_W", "wchar_t"},
    {"_Q", "char8_t"},
    {"_S", "char16_t"},
    {"_U", "char32_t"},
    {"_L", "__int128"},
    {"_M", "unsigned __int128"},
    {"_P", "auto"},
    {"_T", "decltype(auto)"},
    {"$$T", "std::nullptr_t"},
};

static const struct {
    const char *code, *sign;
} pointers[] = {
    {"P", "*"}, {"Q", "* const"}, {"R", "* volatile"}, {"S", "* const volatile"}, {"A", "&"}, {"$$Q", "&&"},
};

static const char *const const_volatile[] = {"", " const", " volatile", " const volatile"};

// __ptr64, __restrict and __unaligned tell a reader nothing.
static void skip_modifiers(undecorator *in) {
    in->at += strspn(in->at, "EIF");
}

// With the class in the case of a pointer to a member.
const char *und_qualifiers(undecorator *in) {
    skip_modifiers(in);
    char code = und_next(in);
    if (code >= 'Q' && code <= 'T')
        return und_text(in, "%s %s::", const_volatile[code - 'Q'], und_type_name(in));
    return code >= 'A' && code <= 'D' ? const_volatile[code - 'A'] : und_fail(in);
}

static const char *qualified_type(undecorator *in) {
    const char *qualifiers = und_qualifiers(in);
    return und_text(in, "%s%s", und_type(in), qualifiers);
}

static const char *joined(undecorator *in, const char *list, const char *item) {
    return *list && *item ? und_text(in, "%s, %s", list, item) : *list ? list : item;
}

static const char *parameter(undecorator *in) {
    back_references *back = &in->back;
    if (g_ascii_isdigit(*in->at)) {
        unsigned number = und_next(in) - '0';
        return number < back->type_count ? back->types[number] : und_fail(in);
    }
    const char *start = in->at, *type = und_type(in);
    if (!in->failed && in->at - start > 1 && back->type_count < BACK_REFERENCES)
        back->types[back->type_count++] = type;
    return type;
}

static const char *parameters(undecorator *in) {
    const char *list = "";
    if (und_skip(in, "X"))
        return list;
    while (!in->failed && !und_skip(in, "@")) {
        if (und_skip(in, "Z"))
            return joined(in, list, "...");
        list = joined(in, list, parameter(in));
    }
    return list;
}

function_type und_function(undecorator *in, bool has_this) {
    const char *reference = "", *qualifiers = "", *result = "";
    if (has_this) {
        skip_modifiers(in);
        reference = und_skip(in, "G") ? " &" : und_skip(in, "H") ? " &&" : "";
        qualifiers = und_qualifiers(in);
    }
    und_next(in); // the calling convention
    if (!und_skip(in, "@"))
        result = und_skip(in, "?") ? qualified_type(in) : und_type(in);
    const char *list = parameters(in);
    if (!und_skip(in, "Z") && !und_skip(in, "_E"))
        und_fail(in);
    return (function_type){result, und_text(in, "(%s)%s%s", list, qualifiers, reference)};
}

static const char *pointer(undecorator *in, const char *sign) {
    bool is_member = und_skip(in, "8");
    if (!is_member && !und_skip(in, "6"))
        return und_text(in, "%s%s", qualified_type(in), sign);
    const char *class = is_member ? und_text(in, "%s::", und_type_name(in)) : "";
    function_type type = und_function(in, is_member);
    return und_text(in, "%s (%s%s)%s", type.result, class, sign, type.parameters);
}

static const char *array(undecorator *in) {
    const char *bounds = "";
    for (long long rank = strtoll(und_number(in), NULL, 10); rank > 0 && !in->failed; rank--)
        bounds = und_text(in, "%s[%s]", bounds, und_number(in));
    return und_text(in, "%s%s", und_type(in), bounds);
}

static const char *type_within_depth(undecorator *in) {
    for (size_t i = 0; i < G_N_ELEMENTS(primitives); i++)
        if (und_skip(in, primitives[i].code))
            return primitives[i].name;
    for (size_t i = 0; i < G_N_ELEMENTS(pointers); i++)
        if (und_skip(in, pointers[i].code))
            return pointer(in, pointers[i].sign);
    // A union, a struct, a class, an enum, an alias, and a placeholder such as <auto>.
    if (und_skip(in, "T") || und_skip(in, "U") || und_skip(in, "V") || und_skip(in, "W4") ||
        und_skip(in, "$$Y") || und_skip(in, "?"))
        return und_type_name(in);
    if (und_skip(in, "Y") || und_skip(in, "$$BY"))
        return array(in);
    if (und_skip(in, "$$C"))
        return qualified_type(in);
    bool has_this = und_skip(in, "$$A8@@");
    if (!has_this && !und_skip(in, "$$A6"))
        return und_fail(in);
    function_type type = und_function(in, has_this);
    return und_text(in, "%s %s", type.result, type.parameters);
}

const char *und_type(undecorator *in) {
    return und_nested(in, type_within_depth);
}

// A number, or an address followed by the offsets that a pointer to a member needs.
static const char *template_value(undecorator *in) {
    char kind = und_next(in);
    if (kind == '0')
        return und_number(in);
    if (!kind || !strchr("1EFGHIJ", kind))
        return und_fail(in);
    const char *value = kind == 'F' || kind == 'G' ? "{}" : und_text(in, "&%s", und_symbol(in));
    for (int offsets = kind >= 'H' ? kind - 'G' : kind >= 'F' ? kind - 'D' : 0; offsets > 0; offsets--)
        und_number(in);
    return value;
}

static const char *template_argument(undecorator *in) {
    if (und_skip(in, "$S") || und_skip(in, "$$V") || und_skip(in, "$$$V") || und_skip(in, "$$Z"))
        return ""; // an empty pack, or the end of one
    if (und_skip(in, "$M")) {
        und_type(in);
        return template_value(in);
    }
    return !g_str_has_prefix(in->at, "$$") && und_skip(in, "$") ? template_value(in) : und_type(in);
}

const char *und_template_arguments(undecorator *in) {
    const char *list = "";
    while (!in->failed && !und_skip(in, "@"))
        list = joined(in, list, template_argument(in));
    return und_text(in, "<%s%s>", list, g_str_has_suffix(list, ">") ? " " : "");
}

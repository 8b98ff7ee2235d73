// Tells what a string in a program says about the function that uses it.
#pragma once

typedef enum {
    STRING_NOTHING,
    STRING_LIBRARY,   // "vector::reserve", from a check that the standard library inlines
    STRING_WORD,      // "minecraft:behavior.float", "ChunkSource"
    STRING_PHRASE,    // "Minecraft update"
    STRING_FILE,      // "src/world/level.cpp"
    STRING_MENTION,   // "Level::tick(): too slow", which one of its helpers might say as well
    STRING_SIGNATURE, // "void Level::tick(int)"
} string_kind;

// Unless it returns STRING_NOTHING, sets `subject` to the phrase, the file's own name or the function's
// plain name. The subject is safe to publish: it is never a path and does not look like a secret.
string_kind string_classify(const char *text, char **subject);

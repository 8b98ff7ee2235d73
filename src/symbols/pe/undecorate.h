// Demangles the names of Microsoft's C++ ABI, in the style that demangle.h promises. Windows' own
// undecorator is missing on Linux, and LLVM's comes only with all of LLVM.
#pragma once

// Each returns NULL for text that it cannot read to the end.
char *undecorate_symbol(const char *symbol); // "?tick@Level@@QEAAXH@Z"
char *undecorate_type(const char *name);     // ".?AVLevel@@"

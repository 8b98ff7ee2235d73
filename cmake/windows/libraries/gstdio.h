// GLib was built by Microsoft's compiler, so its GStatBuf is not the one that its header picks for mingw-w64.
#pragma once

#include <sys/stat.h>

#define _stat64 _stat64i32
#include_next <glib/gstdio.h>
#undef _stat64

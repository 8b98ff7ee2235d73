// GLib's description of Windows x64, which conda-forge's libglib package leaves out.
#pragma once

#include <float.h>
#include <glib/gmacros.h>
#include <limits.h>
#include <stdint.h>

#define GLIB_MAJOR_VERSION 2
#define GLIB_MINOR_VERSION 88
#define GLIB_MICRO_VERSION 0

#define G_OS_WIN32
#define G_PLATFORM_WIN32
#define G_DIR_SEPARATOR '\\'
#define G_DIR_SEPARATOR_S "\\"
#define G_SEARCHPATH_SEPARATOR ';'
#define G_SEARCHPATH_SEPARATOR_S ";"
#define G_BYTE_ORDER G_LITTLE_ENDIAN
#define G_ATOMIC_LOCK_FREE
#define G_GNUC_INTERNAL
#define GLIB_SIZEOF_VOID_P 8
#define GLIB_SIZEOF_LONG 4
#define GLIB_SIZEOF_SIZE_T 8
#define GLIB_SIZEOF_SSIZE_T 8

typedef int8_t gint8;
typedef uint8_t guint8;
typedef int16_t gint16;
typedef uint16_t guint16;
typedef int32_t gint32;
typedef uint32_t guint32;
typedef int64_t gint64, gssize, goffset, gintptr;
typedef uint64_t guint64, gsize, guintptr;
typedef void *GPid;

#define G_MINDOUBLE DBL_MIN
#define G_MAXDOUBLE DBL_MAX
#define G_MININT INT_MIN
#define G_MAXINT INT_MAX
#define G_MAXUINT UINT_MAX
#define G_MAXLONG LONG_MAX
#define G_MAXULONG ULONG_MAX
#define G_MAXSIZE UINT64_MAX
#define G_MAXSSIZE INT64_MAX

#define G_GINT64_CONSTANT(value) INT64_C(value)
#define G_GUINT64_CONSTANT(value) UINT64_C(value)
#define G_GINT64_MODIFIER "ll"
#define G_GINT64_FORMAT "lli"
#define G_GUINT64_FORMAT "llu"
#define G_GUINT32_FORMAT "u"
#define G_GSIZE_FORMAT "llu"

#define GPOINTER_TO_INT(pointer) ((gint)(gint64)(pointer))
#define GPOINTER_TO_UINT(pointer) ((guint)(guint64)(pointer))
#define GINT_TO_POINTER(number) ((gpointer)(gint64)(number))
#define GUINT_TO_POINTER(number) ((gpointer)(guint64)(number))

#define GUINT16_TO_LE(value) ((guint16)(value))
#define GUINT32_TO_LE(value) ((guint32)(value))
#define GUINT64_TO_LE(value) ((guint64)(value))
#define GUINT16_TO_BE(value) __builtin_bswap16(value)
#define GUINT32_TO_BE(value) __builtin_bswap32(value)
#define GUINT64_TO_BE(value) __builtin_bswap64(value)

#define GLIB_SYSDEF_POLLIN = 1
#define GLIB_SYSDEF_POLLPRI = 2
#define GLIB_SYSDEF_POLLOUT = 4
#define GLIB_SYSDEF_POLLERR = 8
#define GLIB_SYSDEF_POLLHUP = 16
#define GLIB_SYSDEF_POLLNVAL = 32

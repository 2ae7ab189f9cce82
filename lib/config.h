/* Every file of the library is compiled after this one, which meson passes with -include. */
#ifndef TIMECORR_CONFIG_H
#define TIMECORR_CONFIG_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE 1
#endif

/* The system clocks must outlast 2038 on 32-bit CPUs. glibc needs both macros for that. */
#ifndef _FILE_OFFSET_BITS
#define _FILE_OFFSET_BITS 64
#endif
#if !defined(_TIME_BITS) && _FILE_OFFSET_BITS == 64
#define _TIME_BITS 64
#endif

/* The library defines the exported forms of the inline calls. */
#ifndef TIMECORR_NO_INLINE
#define TIMECORR_NO_INLINE 1
#endif

#include "os/target.h"

#include "arch/target.h"

#include <errno.h>

#ifndef ENODATA
#define ENODATA TIMECORR_ENODATA
#endif

/*
 * This marks code that a rare read of the time runs. Its cost is the pages and cache lines that it
 * touches, and the linker puts all hot functions side by side.
 */
#define RARE_PATH __attribute__((hot))

/* A reference to such a function does not make the linker take its file from an archive. */
#ifdef __ELF__
#define IF_LINKED __attribute__((weak, visibility("hidden")))
#define is_linked(function) ((function) != NULL)
#else
#define IF_LINKED
#define is_linked(function) true
#endif

/* Priority 101 is the first constructor and the last destructor. Mach-O has no priorities. */
#define CONSTRUCTOR(priority) __attribute__((constructor(priority)))
#ifdef __APPLE__
#define DESTRUCTOR(priority) __attribute__((destructor))
#else
#define DESTRUCTOR(priority) __attribute__((destructor(priority)))
#endif

#endif

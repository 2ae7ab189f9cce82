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

/* clang takes malloc to leave errno alone, and would drop code that restores a plain one. */
static inline volatile int *timecorr_errno(void)
{
	return &errno;
}
#undef errno
#define errno (*timecorr_errno())

#endif

/* Every file of the library is compiled after this one, which meson passes with -include. */
#ifndef TIMECORR_CONFIG_H
#define TIMECORR_CONFIG_H

/* A host's wish for strict POSIX would hide what the library needs of macOS and the BSDs. */
#undef _POSIX_C_SOURCE
#undef _POSIX_SOURCE
#undef _XOPEN_SOURCE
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

#include "compiler.h"

#include <errno.h>

#ifndef ENODATA
#define ENODATA TIMECORR_ENODATA
#endif

#endif

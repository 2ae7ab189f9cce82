/*
 * Which folder supplies os.h, as follows from the compiler's target. Defining TIMECORR_OS_POSIX
 * forces that one on Linux. This comes before any header of the system.
 */
#ifndef TIMECORR_OS_TARGET_H
#define TIMECORR_OS_TARGET_H

#if defined(TIMECORR_OS_POSIX)
#elif defined(__linux__)
#define TIMECORR_OS_LINUX 1
#elif defined(_WIN32)
#define TIMECORR_OS_WINDOWS 1
#elif defined(__wasi__)
#define TIMECORR_OS_WASI 1
#else
#define TIMECORR_OS_POSIX 1
#endif

#ifdef TIMECORR_OS_WINDOWS
/* A DLL exports what its .def file lists, so its objects can serve the static library too. */
#undef TIMECORR_API
#define TIMECORR_API
/* A host may have forced <windows.h> in. */
#undef near
#undef far
#endif

#endif

/*
 * Which folder supplies os.h, as follows from the compiler's target. Defining SYSTEM_POSIX forces
 * that one on Linux. This comes before any header of the system.
 */
#ifndef TIMECORR_OS_TARGET_H
#define TIMECORR_OS_TARGET_H

#if defined(SYSTEM_POSIX)
#elif defined(__linux__)
#define SYSTEM_LINUX 1
#elif defined(_WIN32)
#define SYSTEM_WINDOWS 1
#else
#define SYSTEM_POSIX 1
#endif

/* The bytes that struct signals needs. */
#ifdef SYSTEM_POSIX
#define SIGNALS_SIZE 136
#else
#define SIGNALS_SIZE 16
#endif

#ifdef SYSTEM_WINDOWS
/* A DLL exports what its .def file lists, so its objects can serve the static library too. */
#undef TIMECORR_API
#define TIMECORR_API
/* PE has no visibility, and GCC would warn of each variable that is declared hidden. */
#pragma GCC diagnostic ignored "-Wattributes"
#endif

#endif

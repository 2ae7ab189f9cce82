/*
 * What follows from the compiler's target: the backend, and the largest page size that a kernel for
 * it can use. Defining TIMECORR_ARCH_GENERIC forces that backend on any CPU.
 */
#ifndef TIMECORR_ARCH_TARGET_H
#define TIMECORR_ARCH_TARGET_H

#if defined(TIMECORR_ARCH_GENERIC)
#elif defined(_M_ARM64EC)
#define TIMECORR_ARCH_GENERIC 1
#elif defined(__x86_64__) || defined(__i386__) || defined(_M_X64) || defined(_M_IX86)
#define TIMECORR_ARCH_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define TIMECORR_ARCH_AARCH64 1
#elif defined(__arm__)
#define TIMECORR_ARCH_ARM 1
#elif defined(__riscv) && defined(TIMECORR_OS_LINUX)
#define TIMECORR_ARCH_RISCV 1
#else
#define TIMECORR_ARCH_GENERIC 1
#endif

#if !defined(TIMECORR_OS_LINUX)
#define TIMECORR_LARGEST_PAGE 64 /* only Linux is asked to zero a page at fork */
#elif defined(__ANDROID__) && defined(__x86_64__)
#define TIMECORR_LARGEST_PAGE 16384 /* its emulator can imitate a phone's pages */
#elif defined(__x86_64__) || defined(__i386__) || defined(__arm__) || defined(__riscv)
#define TIMECORR_LARGEST_PAGE 4096
#else
#define TIMECORR_LARGEST_PAGE 65536
#endif

#endif

/*
 * What follows from the compiler's target: the CPU's name, the backend, and the largest page size
 * that a kernel for it can use. Defining BACKEND_GENERIC forces that backend on any CPU.
 */
#ifndef TIMECORR_ARCH_TARGET_H
#define TIMECORR_ARCH_TARGET_H

#if defined(__x86_64__)
#define TARGET_CPU "x86_64"
#elif defined(__i386__)
#define TARGET_CPU "x86"
#elif defined(__aarch64__)
#define TARGET_CPU "aarch64"
#elif defined(__arm__)
#define TARGET_CPU "arm"
#elif defined(__riscv) && __riscv_xlen == 64
#define TARGET_CPU "riscv64"
#elif defined(__riscv)
#define TARGET_CPU "riscv32"
#elif defined(__powerpc__)
#define TARGET_CPU "ppc"
#elif defined(__s390__)
#define TARGET_CPU "s390"
#elif defined(__loongarch__)
#define TARGET_CPU "loongarch"
#elif defined(__mips__)
#define TARGET_CPU "mips"
#else
#define TARGET_CPU ""
#endif

#if defined(BACKEND_GENERIC)
#elif defined(__x86_64__) || defined(__i386__)
#define BACKEND_X86 1
#elif defined(__aarch64__)
#define BACKEND_AARCH64 1
#elif defined(__arm__)
#define BACKEND_ARM 1
#elif defined(__riscv) && defined(SYSTEM_LINUX)
#define BACKEND_RISCV 1
#else
#define BACKEND_GENERIC 1
#endif

/* -mgeneral-regs-only leaves arrays without their vector path. */
#if (defined(BACKEND_X86) && !defined(_SOFT_FLOAT) && (defined(__i386__) || defined(__SSE2__))) || \
	(defined(BACKEND_AARCH64) && defined(__ARM_NEON))
#define HAS_VECTOR_PATH 1
#endif

#if !defined(SYSTEM_LINUX)
#define TIMECORR_LARGEST_PAGE 64 /* only Linux is asked to zero a page at fork */
#elif defined(__ANDROID__) && defined(__x86_64__)
#define TIMECORR_LARGEST_PAGE 16384 /* its emulator can imitate a phone's pages */
#elif defined(__x86_64__) || defined(__i386__) || defined(__arm__) || defined(__riscv)
#define TIMECORR_LARGEST_PAGE 4096
#else
#define TIMECORR_LARGEST_PAGE 65536
#endif

#endif

/*
 * All that the library needs of a compiler beyond C11 and <timecorr/compiler.h>. What only ELF
 * systems use has no form for Microsoft's cl.
 */
#ifndef TIMECORR_LIB_COMPILER_H
#define TIMECORR_LIB_COMPILER_H

#include <timecorr.h>

#undef likely
#undef unlikely
#define likely(condition) TIMECORR_LIKELY(condition)
#define unlikely(condition) TIMECORR_UNLIKELY(condition)

#if defined(__GNUC__) || defined(__clang__)

/*
 * This marks code that a rare read of the time runs. Its cost is the pages and cache lines that it
 * touches, and the linker puts all hot functions side by side.
 */
#define RARE_PATH __attribute__((hot))
#define COLD __attribute__((cold))
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE __attribute__((always_inline))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define PRAGMA(words) _Pragma(#words)
#define UNROLL(times) PRAGMA(GCC unroll times)

#define WEAK __attribute__((weak))
#define LINKER_NAME(name) __asm__(name)

/* This starts the definition of a function that runs before the host's own constructors. */
#define FIRST_CONSTRUCTOR(name) __attribute__((constructor(101))) static void name(void)
/* Priority 101 is the last destructor. Mach-O has no priorities. */
#ifdef __APPLE__
#define DESTRUCTOR(priority) __attribute__((destructor))
#else
#define DESTRUCTOR(priority) __attribute__((destructor(priority)))
#endif

/* A hidden variable is reached without a table. PE has no visibility. */
#ifdef _WIN32
#define HIDDEN
#else
#define HIDDEN __attribute__((visibility("hidden")))
#endif

/* Neither takes 0. */
#define leading_zeros(number) __builtin_clzll(number)
#define trailing_zeros(number) __builtin_ctz(number)
#define prefetch(address) __builtin_prefetch(address)

#if defined(TIMECORR_ARCH_X86)
#include <cpuid.h>
#define COMPILED_FOR(features) __attribute__((target(features)))
/* The oldest 32-bit CPUs lack the instruction. */
#define cpu_has_cpuid() (sizeof(void *) >= 8 || __get_cpuid_max(0, NULL) != 0)
#define read_cpuid(leaf, r) __cpuid_count(leaf, 0, (r)[0], (r)[1], (r)[2], (r)[3])
#elif defined(TIMECORR_ARCH_AARCH64)
#define read_cntfrq(hz) __asm__ __volatile__("mrs %0, cntfrq_el0" : "=r"(*(hz)))
#endif

/*
 * Arrays have no vector path under -mgeneral-regs-only. Nor have they under clang-cl, whose headers
 * hide it, or GCC on 64-bit Windows, which spills 32-byte vectors to a stack aligned to 16.
 */
#if defined(_MSC_VER) || (defined(_WIN64) && !defined(__clang__))
#elif defined(TIMECORR_ARCH_AARCH64) && defined(__ARM_NEON)
#define TIMECORR_VECTOR_PATH 1
#elif defined(TIMECORR_ARCH_X86) && !defined(_SOFT_FLOAT) &&                                       \
	(defined(__i386__) || defined(__SSE2__))
#define TIMECORR_VECTOR_PATH 1
#endif

/* In one file, a local variable may have the name of another file's static one. */
#ifdef TIMECORR_ONE_FILE
#pragma GCC diagnostic ignored "-Wshadow"
#endif
/* A system, or a choice of parts, leaves some of the amalgamation's static functions unused. */
#ifdef TIMECORR_AMALGAMATION
#pragma GCC diagnostic ignored "-Wunused-function"
#endif

#elif defined(_MSC_VER)

/* These warn of negating an unsigned number, padding, and initialising from a variable. */
#pragma warning(disable : 4146 4204 4221 4324)

#define RARE_PATH
#define COLD
#define NOINLINE __declspec(noinline)
#define ALWAYS_INLINE
#define UNROLL(times)
#define HIDDEN

#pragma section(".CRT$XCB", read)
#define FIRST_CONSTRUCTOR(name)                                                                    \
	static void name(void);                                                                    \
	__declspec(allocate(".CRT$XCB")) static void (*const volatile name##_entry)(void) = name;  \
	static void name(void)

static inline int leading_zeros(uint64_t number)
{
	unsigned long bit;

	if (_BitScanReverse(&bit, (unsigned long)(number >> 32)))
		return 31 - (int)bit;
	_BitScanReverse(&bit, (unsigned long)number);
	return 63 - (int)bit;
}

#define trailing_zeros(number) (63 - leading_zeros((number) & (0 - (number))))
#define prefetch(address) ((void)(address))

#define cpu_has_cpuid() true
#define read_cpuid(leaf, r) __cpuidex((int *)(r), (int)(leaf), 0)
#define read_cntfrq(hz) (*(hz) = (uint64_t)_ReadStatusReg(0x5f00))

#else
#error "Compile libtimecorr with GCC, clang or Microsoft's cl."
#endif

/*
 * IF_LINKED marks a function whose file the linker should not take from an archive just for this
 * reference. The amalgamation has no linker to ask, and no internal names for one to hide.
 */
#if defined(__ELF__) && !defined(TIMECORR_AMALGAMATION)
#define IF_LINKED WEAK HIDDEN
#define is_linked(function) ((function) != NULL)
#else
#define IF_LINKED
#define is_linked(function) true
#endif

#endif

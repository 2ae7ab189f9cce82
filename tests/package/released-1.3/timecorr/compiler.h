/*
 * All that the headers need of a compiler. One that has no branch here gets no inline code, and
 * calls the exported functions.
 *
 * A port to a CPU defines TIMECORR_HAVE_COUNTER, timecorr_counter_read() and
 * timecorr_counter_read_ordered(). Without one, the calls that read a clock are the exported ones.
 */
#ifndef TIMECORR_COMPILER_H
#define TIMECORR_COMPILER_H

#ifndef TIMECORR_H
#error "Include <timecorr.h> instead."
#endif

/*
 * A vendored copy takes its host's visibility. One that lacks parts under the usual names is
 * hidden, or a program could bind to it in place of the whole library. MinGW's linkers need no
 * mark.
 */
#if defined(TIMECORR_API)
#elif defined(TIMECORR_HIDDEN_COPY) && defined(__GNUC__) && !defined(_WIN32)
#define TIMECORR_API __attribute__((__visibility__("hidden")))
#elif defined(TIMECORR_VENDORED)
#define TIMECORR_API
#elif defined(_MSC_VER)
#define TIMECORR_API __declspec(dllimport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define TIMECORR_API __attribute__((__visibility__("default")))
#else
#define TIMECORR_API
#endif

#if defined(__GNUC__) || defined(__clang__)

/*
 * A function tracer's hook calls these, so they must not call the hook. They are not forced inline,
 * because GCC then refuses a caller that has a target attribute of its own.
 */
#define TIMECORR_INLINE static __inline__ __attribute__((__no_instrument_function__, __unused__))
#define TIMECORR_OUT_OF_LINE                                                                       \
	static __attribute__((__noinline__, __no_instrument_function__, __unused__))

#define TIMECORR_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TIMECORR_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* A hardened build fills locals, with vector registers. Code that must keep those marks its own. */
#ifdef __has_attribute
#if __has_attribute(__uninitialized__)
#define TIMECORR_UNFILLED __attribute__((__uninitialized__))
#endif
#endif

/* C99 and C++ share no atomics. These are relaxed unless their name says otherwise. */
#define TIMECORR_LOAD(field) __atomic_load_n(field, __ATOMIC_RELAXED)
#define TIMECORR_LOAD_ACQUIRE(field) __atomic_load_n(field, __ATOMIC_ACQUIRE)
#define TIMECORR_LOAD_SEQ_CST(field) __atomic_load_n(field, __ATOMIC_SEQ_CST)
#define TIMECORR_STORE(field, value) __atomic_store_n(field, value, __ATOMIC_RELAXED)

/* A torn read is caught or harmless, so a 32-bit CPU need not pay for a 64-bit atomic one. */
TIMECORR_INLINE uint64_t timecorr_load_racy(const uint64_t *field)
{
#if __SIZEOF_POINTER__ >= 8
	return TIMECORR_LOAD(field);
#else
	const volatile uint64_t *halves = field;

	return *halves;
#endif
}

/* GCC warns of a fence under ThreadSanitizer, so such programs call the exported functions. */
#ifdef __SANITIZE_THREAD__
#define TIMECORR_NO_FENCES 1
#define TIMECORR_FENCE_ACQUIRE()
#else
#define TIMECORR_FENCE_ACQUIRE() __atomic_thread_fence(__ATOMIC_ACQUIRE)
#endif

#ifdef __SIZEOF_INT128__
#define TIMECORR_HAVE_MULTIPLY_HIGH 1

TIMECORR_INLINE uint64_t timecorr_multiply_high(uint64_t a, uint64_t b, uint64_t addend)
{
	__extension__ unsigned __int128 sum = a;

	sum = (sum * b + addend) >> 64;
	return sum & UINT64_MAX;
}
#endif

#if defined(__x86_64__) || defined(__i386__)
#include "x86.h"
#elif defined(__aarch64__)
#include "aarch64.h"
#elif defined(__riscv)
#include "riscv.h"
#endif

#elif defined(_MSC_VER)

#include <intrin.h>

#define TIMECORR_INLINE static __inline
#define TIMECORR_OUT_OF_LINE static __inline __declspec(noinline)

#define TIMECORR_LIKELY(condition) (condition)
#define TIMECORR_UNLIKELY(condition) (condition)

/* x86 never lets a load pass an earlier one, so only the compiler must be stopped. */
#if defined(_M_ARM64) || defined(_M_ARM64EC)
#define TIMECORR_FENCE_ACQUIRE() __dmb(0x9 /* ISHLD */)
#else
#define TIMECORR_FENCE_ACQUIRE() _ReadWriteBarrier()
#endif

/* This compiler makes one instruction of each aligned volatile access. */
#define TIMECORR_LOAD(field) (*(const volatile uint32_t *)(field))
#define TIMECORR_LOAD_ACQUIRE(field) timecorr_load_acquire(field)
#define TIMECORR_STORE(field, value) (*(volatile uint32_t *)(field) = (value))

TIMECORR_INLINE uint32_t timecorr_load_acquire(const volatile uint32_t *field)
{
	uint32_t value = *field;

	TIMECORR_FENCE_ACQUIRE();
	return value;
}

TIMECORR_INLINE uint64_t timecorr_load_racy(const volatile uint64_t *field)
{
	return *field;
}

#if defined(_M_X64) || defined(_M_ARM64)
#define TIMECORR_HAVE_MULTIPLY_HIGH 1

TIMECORR_INLINE uint64_t timecorr_multiply_high(uint64_t a, uint64_t b, uint64_t addend)
{
	return __umulh(a, b) + (a * b + addend < addend);
}
#endif

/* Arm64EC claims to be x64, and emulates its counter. */
#if (defined(_M_X64) && !defined(_M_ARM64EC)) || defined(_M_IX86)
#define TIMECORR_HAVE_COUNTER 1
#define timecorr_counter_read() __rdtsc()
#define timecorr_counter_read_ordered() (_mm_lfence(), __rdtsc())
#elif defined(_M_ARM64)
#define TIMECORR_HAVE_COUNTER 1
#define timecorr_counter_read() ((uint64_t)_ReadStatusReg(0x5f02 /* CNTVCT_EL0 */))
#define timecorr_counter_read_ordered() (__isb(0xf /* SY */), timecorr_counter_read())
#endif

#endif

#ifndef TIMECORR_UNFILLED
#define TIMECORR_UNFILLED
#endif

#if defined(TIMECORR_INLINE) && !defined(TIMECORR_HAVE_MULTIPLY_HIGH)
/* The upper half of a * b + addend. */
TIMECORR_INLINE uint64_t timecorr_multiply_high(uint64_t a, uint64_t b, uint64_t addend)
{
	const uint64_t half = 0xffffffffu;
	uint64_t low = (a & half) * (b & half) + (addend & half);
	uint64_t left = (a >> 32) * (b & half) + (low >> 32) + (addend >> 32);
	uint64_t right = (a & half) * (b >> 32) + (left & half);

	return (a >> 32) * (b >> 32) + (left >> 32) + (right >> 32);
}
#endif

#endif

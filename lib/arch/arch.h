/* What a backend supplies. Everything here is signal-safe. */
#ifndef TIMECORR_ARCH_H
#define TIMECORR_ARCH_H

#include <timecorr.h>

/* What the CPU and firmware say of the counter. clock/source.c checks it against the kernel. */
struct counter {
	enum timecorr_backend backend;
	enum timecorr_tick_source instruction; /* TIMECORR_SOURCE_SYSTEM if there is none */
	const char *clocksource;               /* the kernel's name for this counter */
	bool invariant;                        /* the CPU promises a constant rate */
	bool drives_perf_clock; /* if the kernel distrusts it, each CPU's perf clock drifts apart */
	uint64_t stated_hz;     /* 0 if no frequency is stated */
	enum timecorr_frequency_origin stated_by;
};

/*
 * Describes the counter without reading it, since a read may fault. `traps` says that
 * prctl(PR_SET_TSC) has switched the counter off.
 */
struct counter timecorr_arch_describe(bool traps);

/* Reads the counter after all earlier instructions. Call it only if describe found one. */
uint64_t timecorr_arch_read(void);

/*
 * Calls a function, and puts back the vector and floating-point registers afterwards, on x86-64 and
 * aarch64. Compilers and the C library's memcpy use them at will, so a stamp runs all but its
 * loads, comparisons and stores this way. tests/registers/disassembly.py checks the rest.
 */
uint64_t timecorr_arch_keep_vectors(uint64_t (*function)(int), int argument);

/* A backend that can do that says how many bytes it needs, and is given them, aligned to 64. */
#if defined(TIMECORR_OS_WINDOWS) /* the promise is Linux's */
#elif defined(TIMECORR_ARCH_X86) && defined(__x86_64__)
#define TIMECORR_VECTOR_SAVE_BYTES 2688
#elif defined(TIMECORR_ARCH_AARCH64)
#define TIMECORR_VECTOR_SAVE_BYTES 512
#endif
uint64_t timecorr_arch_call_saving(volatile uint64_t *area, uint64_t (*function)(int),
				   int argument);

/* part: probe */

/* Whether the CPU identifies itself as QEMU's software emulation. */
bool timecorr_arch_is_qemu(void);

/* part: clock */

#endif

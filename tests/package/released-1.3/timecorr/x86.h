/* The timestamp counter of x86-64 and i386. */
#ifndef TIMECORR_X86_H
#define TIMECORR_X86_H

#ifndef TIMECORR_COMPILER_H
#error "Include <timecorr.h> instead."
#endif

#define TIMECORR_HAVE_COUNTER 1

TIMECORR_INLINE uint64_t timecorr_counter_read(void)
{
	return __builtin_ia32_rdtsc();
}

/* Not rdtscp, which some CPUs and hypervisors lack. */
TIMECORR_INLINE uint64_t timecorr_counter_read_ordered(void)
{
	__asm__ __volatile__("lfence" : : : "memory");
	return __builtin_ia32_rdtsc();
}

#endif

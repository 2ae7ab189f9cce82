/* The virtual count of the Arm generic timer. */
#ifndef TIMECORR_AARCH64_H
#define TIMECORR_AARCH64_H

#ifndef TIMECORR_COMPILER_H
#error "Include <timecorr.h> instead."
#endif

#define TIMECORR_HAVE_COUNTER 1

TIMECORR_INLINE uint64_t timecorr_counter_read(void)
{
	uint64_t ticks;

	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

TIMECORR_INLINE uint64_t timecorr_counter_read_ordered(void)
{
	__asm__ __volatile__("isb" : : : "memory");
	return timecorr_counter_read();
}

#endif

/* The time CSR of RISC-V. Never rdcycle, which traps from Linux 6.6. */
#ifndef TIMECORR_RISCV_H
#define TIMECORR_RISCV_H

#ifndef TIMECORR_COMPILER_H
#error "Include <timecorr.h> instead."
#endif

#define TIMECORR_HAVE_COUNTER 1

TIMECORR_INLINE uint64_t timecorr_counter_read(void)
{
	uint64_t ticks;

#if __riscv_xlen == 64
	__asm__ __volatile__("rdtime %0" : "=r"(ticks));
#else
	uint32_t high, low, again;

	do {
		__asm__ __volatile__("rdtimeh %0\n\trdtime %1\n\trdtimeh %2"
				     : "=r"(high), "=r"(low), "=r"(again));
	} while (high != again);
	ticks = high;
	ticks = ticks << 32 | low;
#endif
	return ticks;
}

/* A fence orders a CSR read as device input. */
TIMECORR_INLINE uint64_t timecorr_counter_read_ordered(void)
{
	__asm__ __volatile__("fence iorw, i" : : : "memory");
	return timecorr_counter_read();
}

#endif

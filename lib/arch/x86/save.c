/* XSAVE keeps the vector registers at whatever width the CPU has them. */
#include "arch/arch.h"
#include "arch/x86/leaf.h"

#ifdef TIMECORR_VECTOR_SAVE_BYTES
#include <stdatomic.h>

/* These are its components for SSE, AVX and AVX-512. It ignores those that are switched off. */
#define COMPONENTS "a"(0xe6), "d"(0)
/* A host may compile with either of the assembler's two syntaxes. */
#define AREA "{(%0)|[%0]}"
#define XSAVE_HEADER_WORD 64
#define XSAVE_HEADER_WORDS 8

/* First use comes here first. It asks without a struct, which a compiler may fill as a vector. */
static bool xsave_works(void)
{
	static atomic_int works; /* 1, -1, or 0 before the first call */

	if (unlikely(atomic_load_explicit(&works, memory_order_relaxed) == 0)) {
		unsigned eax, ebx, ecx = 0, edx;

		if (timecorr_x86_has_cpuid())
			__cpuid(LEAF_FEATURES, eax, ebx, ecx, edx);
		atomic_store_explicit(&works, ecx & ECX_OSXSAVE ? 1 : -1, memory_order_relaxed);
	}
	return atomic_load_explicit(&works, memory_order_relaxed) > 0;
}

RARE_PATH uint64_t timecorr_arch_call_saving(volatile uint64_t *area, uint64_t (*function)(int),
					     int argument)
{
	bool has_xsave = xsave_works();
	uint64_t result;

	/* XRSTOR faults unless the header started as zeroes. */
	for (int i = 0; i < XSAVE_HEADER_WORDS; i++)
		area[XSAVE_HEADER_WORD + i] = 0;
	if (has_xsave)
		__asm__ __volatile__("xsave " AREA : : "r"(area), COMPONENTS : "memory");
	else
		__asm__ __volatile__("fxsave " AREA : : "r"(area) : "memory");
	result = function(argument);
	if (has_xsave)
		__asm__ __volatile__("xrstor " AREA : : "r"(area), COMPONENTS : "memory");
	else
		__asm__ __volatile__("fxrstor " AREA : : "r"(area) : "memory");
	return result;
}

#endif

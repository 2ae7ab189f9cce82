/* Where the vector registers wait while a stamp runs code that may use them. */
#include <stdatomic.h>

#include "arch/arch.h"

#ifdef TIMECORR_VECTOR_SAVE_BYTES

#define SAVE_AREAS 4

struct save_area {
	_Alignas(64) uint64_t words[TIMECORR_VECTOR_SAVE_BYTES / sizeof(uint64_t)];
};

/* A signal handler's stack may have no room for an area, so the first few callers get these. */
static struct save_area save_areas[SAVE_AREAS];
static atomic_uint areas_taken;

NOINLINE COLD static uint64_t save_on_stack(uint64_t (*function)(int), int argument)
{
	struct save_area area TIMECORR_UNFILLED;

	return timecorr_arch_call_saving(area.words, function, argument);
}

RARE_PATH uint64_t timecorr_arch_keep_vectors(uint64_t (*function)(int), int argument)
{
	unsigned taken = atomic_load_explicit(&areas_taken, memory_order_relaxed), area;
	uint64_t result;

	/* This hides the function, or a compiler may inline it and move its vector code up. */
	__asm__("" : "+r"(function));
	do {
		area = (unsigned)trailing_zeros(~taken);
		if (area == SAVE_AREAS)
			return save_on_stack(function, argument);
	} while (!atomic_compare_exchange_weak(&areas_taken, &taken, taken | 1u << area));
	result = timecorr_arch_call_saving(save_areas[area].words, function, argument);
	atomic_fetch_and(&areas_taken, ~(1u << area));
	return result;
}

#else

uint64_t timecorr_arch_keep_vectors(uint64_t (*function)(int), int argument)
{
	return function(argument);
}

#endif

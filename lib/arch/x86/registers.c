/* Keeping the vector registers across a call, with XSAVE, which knows their width on every CPU. */
#include <stdatomic.h>

#include "arch/arch.h"
#include "arch/x86/leaf.h"

#ifdef __x86_64__

/* XSAVE's components for SSE, AVX and AVX-512. It ignores those that are switched off. */
#define VECTOR_COMPONENTS 0xe6
#define HEADER_WORD 64
#define HEADER_WORDS 8
#define AREAS 4

struct save_area {
	_Alignas(64) volatile uint64_t words[2688 / sizeof(uint64_t)];
};

/* A signal handler's stack may have no room for an area, so the first few callers get these. */
static struct {
	atomic_uint taken;
	struct save_area areas[AREAS];
} pool;

static inline uint64_t call_saving(struct save_area *area, uint64_t (*function)(int), int argument)
{
	bool has_xsave = atomic_load_explicit(&timecorr_x86_has_xsave, memory_order_relaxed);
	uint64_t result;

	/* This hides the function, or a compiler may inline it and move its vector code up. */
	__asm__("" : "+r"(function));
	if (has_xsave)
		__asm__ __volatile__("xsave %0" : "+m"(*area) : "a"(VECTOR_COMPONENTS), "d"(0));
	else
		__asm__ __volatile__("fxsave %0" : "+m"(*area));
	result = function(argument);
	if (has_xsave)
		__asm__ __volatile__("xrstor %0" : : "m"(*area), "a"(VECTOR_COMPONENTS), "d"(0));
	else
		__asm__ __volatile__("fxrstor %0" : : "m"(*area));
	return result;
}

/* XRSTOR faults unless the header started as zeroes. */
__attribute__((noinline, cold)) static uint64_t call_saving_on_stack(uint64_t (*function)(int),
								     int argument)
{
	struct save_area area;

	for (int i = 0; i < HEADER_WORDS; i++)
		area.words[HEADER_WORD + i] = 0;
	return call_saving(&area, function, argument);
}

uint64_t timecorr_arch_keep_vectors(uint64_t (*function)(int), int argument)
{
	unsigned taken = atomic_load_explicit(&pool.taken, memory_order_relaxed), place;
	uint64_t result;

	do {
		place = (unsigned)__builtin_ctz(~taken);
		if (place == AREAS)
			return call_saving_on_stack(function, argument);
	} while (!atomic_compare_exchange_weak(&pool.taken, &taken, taken | 1u << place));
	result = call_saving(&pool.areas[place], function, argument);
	atomic_fetch_and(&pool.taken, ~(1u << place));
	return result;
}

#endif

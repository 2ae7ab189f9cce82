/* Keeping V0 to V31 across a call, also in a build whose own code may not use them. */
#include "arch/arch.h"

#ifdef TIMECORR_VECTOR_SAVE_BYTES

/* clang-format off */
#define EACH_FOUR(instruction)                                                                     \
	".arch_extension fp\n.arch_extension simd\n"                                               \
	instruction " {v0.2d-v3.2d}, [%0], #64\n"                                                  \
	instruction " {v4.2d-v7.2d}, [%0], #64\n"                                                  \
	instruction " {v8.2d-v11.2d}, [%0], #64\n"                                                 \
	instruction " {v12.2d-v15.2d}, [%0], #64\n"                                                \
	instruction " {v16.2d-v19.2d}, [%0], #64\n"                                                \
	instruction " {v20.2d-v23.2d}, [%0], #64\n"                                                \
	instruction " {v24.2d-v27.2d}, [%0], #64\n"                                                \
	instruction " {v28.2d-v31.2d}, [%0]"
/* clang-format on */

RARE_PATH NOINLINE uint64_t timecorr_arch_call_saving(volatile uint64_t *area,
						      uint64_t (*function)(int), int argument)
{
	volatile uint64_t *at = area;
	uint64_t result;

	__asm__ __volatile__(EACH_FOUR("st1") : "+r"(at) : : "memory");
	result = function(argument);
	__asm__ __volatile__(EACH_FOUR("ld1") : "+r"(area) : : "memory");
	return result;
}

#endif

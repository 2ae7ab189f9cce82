/* NEON, which every aarch64 Linux machine has. The arithmetic is that of x86/vector.c. */
#include "arch/vector.h"

#ifdef TIMECORR_VECTOR_PATH
#include <arm_neon.h>

size_t timecorr_arch_convert(const struct line *line, const uint64_t *values, size_t count,
			     uint64_t *results, bool stream)
{
	const uint64x2_t first = vdupq_n_u64(line->first);
	const uint64x2_t width = vdupq_n_u64(line->last - line->first);
	const uint64x2_t start = vdupq_n_u64(line->start.high);
	const uint64x2_t start_high = vdupq_n_u64(line->start.low >> 32);
	const uint64x2_t start_low = vdupq_n_u64(line->start.low & UINT32_MAX);
	const uint32x2_t whole = vdup_n_u32((uint32_t)line->scale.whole);
	const uint32x2_t high = vdup_n_u32((uint32_t)(line->scale.fraction >> 32));
	const uint32x2_t low = vdup_n_u32((uint32_t)line->scale.fraction);
	size_t done = 0;

	(void)stream; /* Arm cores notice a streaming store by themselves */
	for (; count - done >= 2; done += 2) {
		uint64x2_t distance = vsubq_u64(vld1q_u64(values + done), first);
		uint32x2_t narrow = vmovn_u64(distance);
		uint64x2_t sum;

		if (vmaxvq_u32(vreinterpretq_u32_u64(vcgtq_u64(distance, width))))
			break;
		sum = vmlal_u32(start_low, narrow, low);
		sum = vsraq_n_u64(vmlal_u32(start_high, narrow, high), sum, 32);
		vst1q_u64(results + done, vsraq_n_u64(vmlal_u32(start, narrow, whole), sum, 32));
	}
	return done;
}
#endif

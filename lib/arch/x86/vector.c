/*
 * AVX2. A distance below 2^32 times a 96-bit scale is three 32-bit products. Each takes in its
 * part of the start and the carry from the one below, which 64 bits just hold, so it is exact.
 */
#include "arch/vector.h"

#ifdef TIMECORR_VECTOR_PATH
#include <immintrin.h>
#include <stdatomic.h>

#include "arch/x86/leaf.h"

#define LEAF_MORE_FEATURES 0x7u
#define EBX_AVX2 (1u << 5)
#define XCR0_SSE_AND_AVX 0x6

#define LANES 4
#define AVX2 COMPILED_FOR("avx2")

AVX2 static __m256i spread(uint64_t value)
{
	return _mm256_set1_epi64x((long long)value);
}

AVX2 static __m256i multiply_add(__m256i a, __m256i b, __m256i addend)
{
	return _mm256_add_epi64(_mm256_mul_epu32(a, b), addend);
}

AVX2 static __m256i add_carry(__m256i sum, __m256i below)
{
	return _mm256_add_epi64(sum, _mm256_srli_epi64(below, 32));
}

AVX2 static size_t convert_avx2(const struct line *line, const uint64_t *values, size_t count,
				uint64_t *results, bool stream)
{
	const __m256i first = spread(line->first), width = spread(line->last - line->first);
	const __m256i upper = spread(~(uint64_t)UINT32_MAX);
	const __m256i start = spread(line->start.high);
	const __m256i start_high = spread(line->start.low >> 32);
	const __m256i start_low = spread(line->start.low & UINT32_MAX);
	const __m256i whole = spread(line->scale.whole);
	const __m256i high = spread(line->scale.fraction >> 32);
	const __m256i low = spread(line->scale.fraction);
	size_t done = 0;

	for (; count - done >= LANES; done += LANES) {
		__m256i distance =
			_mm256_sub_epi64(_mm256_loadu_si256((const void *)(values + done)), first);
		__m256i sum;

		/* Inside the line, neither the distance nor what is left has an upper half. */
		if (!_mm256_testz_si256(
			    _mm256_or_si256(distance, _mm256_sub_epi64(width, distance)), upper))
			break;
		sum = multiply_add(distance, low, start_low);
		sum = add_carry(multiply_add(distance, high, start_high), sum);
		sum = add_carry(multiply_add(distance, whole, start), sum);
		if (stream)
			_mm256_stream_si256((void *)(results + done), sum);
		else
			_mm256_storeu_si256((void *)(results + done), sum);
	}
	if (stream)
		_mm_sfence();
	return done;
}

/* Not the compiler's own test, which would give the library a constructor. */
COMPILED_FOR("xsave") static bool avx2_works(void)
{
	return timecorr_x86_has_cpuid() && timecorr_x86_cpuid(0).eax >= LEAF_MORE_FEATURES &&
	       timecorr_x86_cpuid(LEAF_MORE_FEATURES).ebx & EBX_AVX2 &&
	       timecorr_x86_cpuid(LEAF_FEATURES).ecx & ECX_OSXSAVE &&
	       (_xgetbv(0) & XCR0_SSE_AND_AVX) == XCR0_SSE_AND_AVX;
}

size_t timecorr_arch_convert(const struct line *line, const uint64_t *values, size_t count,
			     uint64_t *results, bool stream)
{
	static atomic_int usable; /* 1, -1, or 0 before anyone has asked */

	if (atomic_load_explicit(&usable, memory_order_relaxed) == 0)
		atomic_store_explicit(&usable, avx2_works() ? 1 : -1, memory_order_relaxed);
	if (atomic_load_explicit(&usable, memory_order_relaxed) < 0)
		return 0;
	return convert_avx2(line, values, count, results,
			    stream && (uintptr_t)results % sizeof(__m256i) == 0);
}
#endif

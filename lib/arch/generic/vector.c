/* Shared by the backends without a vector path: the caller's scalar loop does all the work. */
#include "arch/vector.h"

#ifndef TIMECORR_VECTOR_PATH
/* NOLINTBEGIN(readability-non-const-parameter): the contract's signature */
size_t timecorr_arch_convert(const struct line *line, const uint64_t *values, size_t count,
			     uint64_t *results, bool stream)
{
	(void)line, (void)values, (void)count, (void)results, (void)stream;
	return 0;
}
/* NOLINTEND(readability-non-const-parameter) */
#endif

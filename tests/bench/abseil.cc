#include <absl/time/clock.h>

#include "bench.h"

uint64_t abseil_reads(uint64_t count)
{
	uint64_t sum = 0;

	while (count-- > 0)
		sum += static_cast<uint64_t>(absl::GetCurrentTimeNanos());
	return sum;
}

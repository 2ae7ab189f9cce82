#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	uint64_t start = timecorr_ticks(), end;

	printf("at %" PRIu64 "\n", timecorr_now(TIMECORR_REALTIME));
	end = timecorr_ticks_ordered();
	printf("%" PRIu64 " ns\n", timecorr_ticks_to_ns(end - start));
}

#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	uint64_t stamp = timecorr_ticks_anchored(), ns, bound;
	const struct timecorr_timeline *live;

	live = timecorr_timeline_self();
	if (timecorr_convert(live, TIMECORR_TICKS, stamp, TIMECORR_REALTIME,
			     &ns, &bound) < 0)
		return 1;
	printf("%" PRIu64 " +- %" PRIu64 " ns\n", ns, bound);
}

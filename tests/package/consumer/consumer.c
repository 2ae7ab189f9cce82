/* C99 and C++11 alike. Prints the library's version if a stamp converts to the present. */
#include <timecorr.h>

#include <stdio.h>

int main(void)
{
	const uint64_t slack_ns = 1000000;
	uint64_t before, ticks, after, ns = 0;

	if (timecorr_init(0) != 0)
		return 1;
	before = timecorr_now(TIMECORR_MONOTONIC);
	ticks = timecorr_ticks();
	if (timecorr_ticks_ordered() < ticks)
		return 2;
	after = timecorr_now(TIMECORR_MONOTONIC);
	if (timecorr_convert(timecorr_timeline_self(), TIMECORR_TICKS, ticks, TIMECORR_MONOTONIC,
			     &ns, NULL) < 0)
		return 3;
	if (ns + slack_ns < before || ns > after + slack_ns)
		return 4;
	puts(timecorr_version());
	return 0;
}

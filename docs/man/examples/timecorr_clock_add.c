#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <timecorr.h>

/* This stands for a device's counter. */
static uint64_t read_device(void)
{
	return timecorr_now(TIMECORR_MONOTONIC_RAW) / 1000;
}

int main(void)
{
	struct timecorr_clock_spec spec = { .name = "device" };
	enum timecorr_clock device;
	uint64_t before, value, event = 0, ns, bound;

	if (timecorr_clock_add(&spec, &device) < 0)
		return 1;
	for (int i = 0; i < 3; i++) {
		event = read_device();
		nanosleep(&(struct timespec){ 0, 50000000 }, NULL);
		before = timecorr_ticks_ordered();
		value = read_device();
		timecorr_clock_sample(device, before, value,
				      timecorr_ticks_ordered());
	}
	if (timecorr_convert(timecorr_timeline_self(), device, event,
			     TIMECORR_REALTIME, &ns, &bound) < 0)
		return 1;
	printf("%" PRIu64 " +- %" PRIu64 " ns\n", ns, bound);
}

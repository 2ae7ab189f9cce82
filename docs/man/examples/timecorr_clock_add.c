#include <time.h>
#include <timecorr.h>

int main(void)
{
	struct timecorr_clock_spec spec = { .name = "cpu" };
	enum timecorr_clock cpu;
	uint64_t before, value, after;

	if (timecorr_clock_add(&spec, &cpu) < 0)
		return 1;
	before = timecorr_ticks_ordered();
	value = (uint64_t)clock(); /* stands for a device's counter */
	after = timecorr_ticks_ordered();
	return timecorr_clock_sample(cpu, before, value, after) < 0;
}

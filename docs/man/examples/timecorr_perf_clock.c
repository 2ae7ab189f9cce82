#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	struct timecorr_tsc_conv conv;
	uint64_t ns;

	if (timecorr_tsc_conv_read(&conv, NULL) < 0) {
		puts("perf is refused");
		return 0;
	}
	ns = timecorr_tsc_to_perf(&conv, timecorr_ticks());
	printf("%" PRIu64 " +- %" PRIu64 "\n", ns, conv.error_ns);
}

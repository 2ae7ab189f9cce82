#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	int result = timecorr_init(TIMECORR_INIT_PERF);

	printf("libtimecorr %s, %s perf\n", timecorr_version(),
	       result == 0 ? "with" : "without");
	timecorr_release();
}

#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	uint64_t start = timecorr_thread_time();
	uint64_t count[2], missed[2];
	int result = timecorr_instructions(&count[0], &missed[0]);

	puts("some work");
	if (result >= 0)
		result = timecorr_instructions(&count[1], &missed[1]);
	if (result >= 0 && missed[1] == missed[0])
		printf("%" PRIu64 " instructions\n", count[1] - count[0]);
	printf("%" PRIu64 " ns\n", timecorr_thread_time() - start);
}

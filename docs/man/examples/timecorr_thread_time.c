#include <inttypes.h>
#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	uint64_t start = timecorr_thread_time(), before, after;
	int result = timecorr_instructions(&before, NULL);

	puts("some work");
	if (result == 0 && timecorr_instructions(&after, NULL) == 0)
		printf("%" PRIu64 " instructions\n", after - before);
	printf("%" PRIu64 " ns\n", timecorr_thread_time() - start);
}

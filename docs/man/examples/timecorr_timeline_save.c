#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	struct timecorr_timeline *loaded = NULL;
	void *block;
	size_t size;
	int result;

	if (timecorr_timeline_save(timecorr_timeline_self(), &block,
				   &size) < 0)
		return 1;
	result = timecorr_timeline_load(&loaded, block, size);
	printf("%zu bytes\n", size);
	timecorr_free(block);
	timecorr_timeline_free(loaded);
	return result < 0;
}

#include <stdio.h>
#include <timecorr.h>

int main(void)
{
	char why[TIMECORR_WHY_SIZE];
	bool present;

	if (timecorr_probe(TIMECORR_FEATURE_COUNTER, &present, why,
			   sizeof(why)) < 0)
		return 1;
	printf("%s: %s\n", present ? "yes" : "no", why);
}

/* The cost of a read on Windows, through the DLL. */
#include "../bench/bench.h"

int main(void)
{
	bench_reads();
	return 0;
}

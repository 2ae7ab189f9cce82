#include "collatz.h"

void collatz(void *argument)
{
	struct collatz *walk = argument;

	walk->steps = 0;
	for (uint64_t value = walk->start; value > 1; walk->steps++)
		value = value % 2 ? 3 * value + 1 : value / 2;
}

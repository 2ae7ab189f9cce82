#ifndef COLLATZ_H
#define COLLATZ_H

#include <stdint.h>

struct collatz {
	uint64_t start;
	unsigned steps;
};

/* The region to count: it takes a struct collatz, and finds the steps from `start` to 1. */
void collatz(void *argument);

#endif

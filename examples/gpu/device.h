/* The Vulkan side: a device that fills a buffer between two timestamp queries. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdbool.h>
#include <stdint.h>

struct device_counter {
	double period_ns;
	unsigned bits;
	bool in_software;
};

/* Opens the first device whose counter the CPU can read. On failure each call ends the program. */
struct device_counter device_open(void);
void device_close(void);

uint64_t device_read_counter(void);

void device_submit(void);

/* Waits for that work, and gives the counter as it began and as it ended. */
void device_wait(uint64_t counts[2]);

#endif

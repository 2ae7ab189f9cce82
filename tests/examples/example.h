/*
 * For a suite that is linked with an example and --wrap=main, so that a guest needs one program.
 * The suite starts at __wrap_main().
 */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <stdint.h>

int __wrap_main(void);

struct example_run {
	int pid, status;
	char output[4096]; /* standard output and error */
};

/* Runs the example's main in a child. `argument` may be NULL. */
struct example_run example_run(char *argument);

/* The first line of the output that starts with `start`, from just after that. */
const char *example_line(const struct example_run *run, const char *start);

/* Reads the next number and moves past it. */
double next_number(const char **text);

/* Opens an instruction counter by itself, not through the library. Returns -1 without a PMU. */
int open_counter(void);

/* Skips unless this is a guest that counts exactly, one instruction a ns. */
void need_exact_counts(void);

/* Make the current folder a new one, and remove it. */
int enter_folder(void **state);
int remove_folder(void **state);

#endif

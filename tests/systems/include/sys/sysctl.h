/* The part of a BSD's header that the library uses. ../../bsd.c has the functions. */
#include <stddef.h>

int sysctlnametomib(const char *name, int *path, size_t *length);
int sysctl(const int *path, unsigned length, void *old, size_t *old_size, const void *fresh,
	   size_t fresh_size);

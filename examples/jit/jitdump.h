/* Tells perf about generated code, in jit-PID.dump in the current directory. */
#ifndef JITDUMP_H
#define JITDUMP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* If so, run `perf record` on its default clock. If not, it needs `-k mono`. */
bool jitdump_can_use_ticks(void);

/* `machine` is the code's ELF machine, such as EM_X86_64. */
void jitdump_open(uint32_t machine);

/* Call this after the code is written and before it runs. */
void jitdump_add(const char *name, const void *code, size_t size);

void jitdump_close(void);

#endif

/* All the machine code that this JIT knows. */
#ifndef TARGETS_H
#define TARGETS_H

#include <elf.h>
#include <stddef.h>
#include <stdint.h>

#define NOP_BYTES 4
#define LOOP_BYTES 12

struct target {
	uint32_t machine;
	const char *nop;  /* does nothing */
	const char *loop; /* counts its argument down to 0, and returns */
};

static const struct target targets[] = {
	/* dec edi; jnz; ret */
	{ EM_X86_64, "\x0f\x1f\x40\x00", "\xff\xcf\x75\xfc\xc3\xcc\xcc\xcc\xcc\xcc\xcc\xcc" },
	/* mov eax, [esp + 4]; dec eax; jnz; ret */
	{ EM_386, "\x8d\x74\x26\x00", "\x8b\x44\x24\x04\x48\x75\xfd\xc3\xcc\xcc\xcc\xcc" },
	/* subs w0, w0, 1; b.ne; ret */
	{ EM_AARCH64, "\x1f\x20\x03\xd5", "\x00\x04\x00\x71\xe1\xff\xff\x54\xc0\x03\x5f\xd6" },
	/* subs r0, r0, 1; bne; bx lr */
	{ EM_ARM, "\x00\x00\xa0\xe1", "\x01\x00\x50\xe2\xfd\xff\xff\x1a\x1e\xff\x2f\xe1" },
	/* addi a0, a0, -1; bnez a0; ret */
	{ EM_RISCV, "\x13\x00\x00\x00", "\x13\x05\xf5\xff\xe3\x1e\x05\xfe\x67\x80\x00\x00" },
};

#endif

#include "cpu.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>

__attribute__((noinline)) void spin(uint32_t turns)
{
#if defined(__aarch64__)
	__asm__ __volatile__("1: subs %w0, %w0, #1\n\tb.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__arm__)
	__asm__ __volatile__("1: subs %0, %0, #1\n\tbne 1b" : "+r"(turns) : : "cc");
#else
	while (turns-- > 0)
		__asm__ __volatile__("");
#endif
}

#if defined(__x86_64__) || defined(__i386__)

#ifdef __x86_64__
#define REGISTER(context, name) ((ucontext_t *)(context))->uc_mcontext.gregs[REG_R##name]
#else
#define REGISTER(context, name) ((ucontext_t *)(context))->uc_mcontext.gregs[REG_E##name]
#endif
#define FIXED_COUNTER (1U << 30)

const uint32_t counter_indexes[] = { 1, 2, 8, FIXED_COUNTER + 1, 0 };

static void emulate(void *context, uint64_t (*read)(uint32_t index))
{
	uint64_t value = read((uint32_t)REGISTER(context, CX) + 1);

	if (memcmp((const void *)REGISTER(context, IP), "\x0f\x33", 2) != 0)
		abort();
	REGISTER(context, AX) = (greg_t)(uint32_t)value;
	REGISTER(context, DX) = (greg_t)(value >> 32);
	REGISTER(context, IP) += 2;
}

static void read_a_counter(void)
{
	__asm__ __volatile__("rdpmc" : : "c"(0) : "eax", "edx", "memory");
}

#elif defined(__aarch64__)

const uint32_t counter_indexes[] = { 1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11,
				     12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22,
				     23, 24, 25, 26, 27, 28, 29, 30, 31, 33, 0 };

/* In mrs, bits 5 and up name the register, and the event counters' names are consecutive. */
static void emulate(void *context, uint64_t (*read)(uint32_t index))
{
	mcontext_t *cpu = &((ucontext_t *)context)->uc_mcontext;
	uint32_t instruction = *(const uint32_t *)cpu->pc;
	uint32_t counter = (instruction >> 5) - (0xd53be800 >> 5);

	if (instruction >> 5 == 0xd53b9400 >> 5)
		counter = 32;
	else if (counter > 30)
		abort();
	cpu->regs[instruction % 32] = read(counter + 1);
	cpu->pc += 4;
}

static void read_a_counter(void)
{
	__asm__ __volatile__("mrs x0, pmevcntr0_el0" : : : "x0", "memory");
}

#else

const uint32_t counter_indexes[] = { 0 };

static void emulate(void *context, uint64_t (*read)(uint32_t index))
{
	(void)context;
	(void)read;
	abort();
}

static void read_a_counter(void)
{
}

#endif

static uint64_t (*volatile emulated_read)(uint32_t index);
static volatile sig_atomic_t trapped;

static void on_trap(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	(void)info;
	trapped = 1;
	emulate(context, emulated_read);
}

bool emulate_counter_reads(uint64_t (*read)(uint32_t index))
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO };

	emulated_read = read;
	sigaction(SIGSEGV, &action, NULL);
	sigaction(SIGILL, &action, NULL);
	read_a_counter();
	return trapped;
}

/* A sanitizer's runtime cannot be entered from between its own instructions. */
#if (defined(__x86_64__) || defined(__i386__)) && !defined(SANITIZED)

#define TRAP_FLAG 0x100

static bool (*volatile each_step)(void);
static volatile sig_atomic_t stepping;

static void on_step(int signal, siginfo_t *info, void *context)
{
	greg_t *flags = &((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL];

	(void)signal;
	(void)info;
	*flags = stepping && each_step() ? *flags | TRAP_FLAG : *flags & ~TRAP_FLAG;
}

bool single_step(void (*body)(void), bool (*step)(void))
{
	struct sigaction action = { .sa_sigaction = on_step, .sa_flags = SA_SIGINFO };

	sigaction(SIGTRAP, &action, NULL);
	each_step = step;
	stepping = 1;
	(void)raise(SIGTRAP);
	body();
	stepping = 0;
	return true;
}

#else

bool single_step(void (*body)(void), bool (*step)(void))
{
	(void)body;
	(void)step;
	return false;
}

#endif

/*
 * A function tracer whose entry hook saves only integer registers. This is built with -pg -mfentry.
 */
#include <timecorr.h>

#include "test.h"

static volatile bool tracing;
static volatile uint64_t entries, stamps;

void on_entry(void);

/* The two return addresses and eight pushes leave the stack aligned. */
__asm__(".text\n.globl __fentry__\n__fentry__:\n"
	"push %rax; push %rcx; push %rdx; push %rsi; push %rdi; push %r8; push %r9; push %r10\n"
	"call on_entry\n"
	"pop %r10; pop %r9; pop %r8; pop %rdi; pop %rsi; pop %rdx; pop %rcx; pop %rax\n"
	"ret\n");

__attribute__((no_instrument_function, target("general-regs-only"))) void on_entry(void)
{
	if (!tracing)
		return;
	if (++entries % 3 == 0)
		stamps += timecorr_ticks_anchored();
	else if (entries % 3 == 1)
		stamps += timecorr_now(TIMECORR_MONOTONIC);
	else
		stamps += timecorr_now_ordered(TIMECORR_REALTIME);
}

static double weigh(double a, double b, double c, double d, double e, double f, double g, double h)
{
	return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

/* The compiler cannot see through this, so the arguments are in their registers at the hook. */
static __typeof__(weigh) *volatile traced = weigh;

TEST(a_traced_function_gets_its_floating_point_arguments)
{
	for (int i = 0; i < 3000000; i++) {
		double x = i, result;

		if (i % 1000000 < 3)
			sleep_ns(110000000);
		tracing = true;
		result = traced(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7);
		tracing = false;
		CHECK(result == 36 * x + 168, "call %d gave %f", i, result);
	}
	assert_int_equal(entries, 3000000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_traced_function_gets_its_floating_point_arguments),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

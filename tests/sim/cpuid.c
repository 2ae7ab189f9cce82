/* Recorded CPUID leaves, fed to the x86 backend. A CPU is a row. */
#include "arch/x86/leaf.h"
#include "recorded.h"
#include "test.h"

#define FEATURES (1u << 4 | 1u << 26)
#define IN_A_VM (1u << 31)
#define GHZ UINT64_C(1000000000)

struct cpu {
	const char *name;
	uint64_t hz;
	enum timecorr_frequency_origin origin;
	uint32_t highest, ecx, edx;
	struct leaf crystal;
	uint32_t highest_hypervisor, hypervisor_khz;
};

/* clang-format off */
static const struct cpu cpus[] = {
	{ "a hypervisor's 1 GHz crystal", 2900000000, TIMECORR_ORIGIN_CPUID,
	  0x16, IN_A_VM, FEATURES, .crystal = { 10, 29, 1000000000, 0 } },
	{ "a 38.4 MHz crystal", 2803200000, TIMECORR_ORIGIN_CPUID,
	  0x1b, 0, FEATURES, .crystal = { 2, 146, 38400000, 0 } },
	{ "a ratio and no crystal", 2592000000, TIMECORR_ORIGIN_MEASURED,
	  0x16, 0, FEATURES, .crystal = { 2, 216, 0, 0 } },
	{ "a crystal that is 0.25 % out", 2494140000, TIMECORR_ORIGIN_MEASURED,
	  0x16, 0, FEATURES, .crystal = { 2, 200, 25000000, 0 } },
	{ "an empty leaf", 3 * GHZ, TIMECORR_ORIGIN_MEASURED, 0x16, IN_A_VM, .edx = FEATURES },
	{ "a zero denominator", 3 * GHZ, TIMECORR_ORIGIN_MEASURED,
	  0x16, 0, FEATURES, .crystal = { 0, 125, 24000000, 0 } },
	{ "leaves above the highest, that happen to be right", 3 * GHZ, TIMECORR_ORIGIN_MEASURED,
	  0xd, IN_A_VM, FEATURES, { 1, 125, 24000000, 0 }, 0x40000001, 3000000 },
	{ "the hypervisor's timing leaf", 2300 * GHZ / 1000, TIMECORR_ORIGIN_HYPERVISOR,
	  0xd, IN_A_VM, FEATURES, { 0, 0, 0, 0 }, 0x40000010, 2300000 },
	{ "that leaf's number on bare metal", 2300 * GHZ / 1000, TIMECORR_ORIGIN_MEASURED,
	  0xd, 0, FEATURES, { 0, 0, 0, 0 }, 0x40000010, 2300000 },
	{ "no counter", GHZ, TIMECORR_ORIGIN_SYSTEM, 0x1, .edx = 0 },
	{ "no lfence", GHZ, TIMECORR_ORIGIN_SYSTEM, 0x2, .edx = 1u << 4 },
};
/* clang-format on */

static void boot(const void *row)
{
	const struct cpu *cpu = row;
	const struct leaf *crystal = &cpu->crystal;

	check_recorded(&(struct recorded){
		.machine = { .hz = cpu->hz,
			     .real_describe = true,
			     .leaves = { { 0, .eax = cpu->highest },
					 { 1, .ecx = cpu->ecx, .edx = cpu->edx },
					 { 0x15, crystal->eax, crystal->ebx, crystal->ecx, 0 },
					 { 0x40000000, .eax = cpu->highest_hypervisor },
					 { 0x40000010, .eax = cpu->hypervisor_khz } },
			     .current = "tsc\n" },
		.verdict = cpu->origin == TIMECORR_ORIGIN_SYSTEM ? VERDICT_ABSENT : VERDICT_TRUSTED,
		.origin = cpu->origin,
	});
}

int main(void)
{
	return RUN_ROWS(cpus, boot);
}

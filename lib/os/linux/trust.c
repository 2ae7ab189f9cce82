/* What the kernel thinks of the counter, and whether it lets the CPU be asked. */
#include <string.h>
#include <sys/prctl.h>

#include "os/linux/file.h"
#include "os/linux/sys.h"

#define CLOCKSOURCES "/sys/devices/system/clocksource/clocksource0/"

/*
 * These are computed from the counter, and the host corrects them when a migration changes its
 * rate. The kernel ranks them below a counter that is invariant and stable. So where one is
 * current, the counter is not invariant, or it is unstable and not on offer, or the choice was made
 * by hand.
 */
static bool paravirtual(const char *current)
{
	return timecorr_text_has_word(current, "kvm-clock") ||
	       timecorr_text_has_word(current, "xen") ||
	       timecorr_text_has_word(current, "hyperv_clocksource_tsc_page");
}

enum trust timecorr_trust_read(const char *clocksource, bool invariant)
{
	char text[256];

	if (timecorr_file_read(CLOCKSOURCES "current_clocksource", text, sizeof(text)) <= 0)
		return TRUST_UNKNOWN;
	if (timecorr_text_has_word(text, clocksource))
		return TRUST_DRIVES_CLOCKS;
	/* For its first second x86 runs on "tsc-early", whose rate it then refines. */
	if (strncmp(text, clocksource, strlen(clocksource)) == 0)
		return TRUST_ON_OFFER;
	if (!paravirtual(text) || !invariant)
		return TRUST_NONE;
	if (timecorr_file_read(CLOCKSOURCES "available_clocksource", text, sizeof(text)) <= 0)
		return TRUST_UNKNOWN;
	return timecorr_text_has_word(text, clocksource) ? TRUST_ON_OFFER : TRUST_NONE;
}

#ifdef SYS_arch_prctl
#define ARCH_GET_CPUID 0x1011

bool timecorr_cpuid_traps(void)
{
	/* A 32-bit C library never calls arch_prctl, so filters such as Android's kill on it. */
	if (sizeof(long) < 8 && timecorr_sys_call(SYS_prctl, PR_GET_SECCOMP, 0, 0, 0, 0) != 0)
		return false;
	return timecorr_sys_call(SYS_arch_prctl, ARCH_GET_CPUID, 0, 0, 0, 0) == 0;
}
#endif

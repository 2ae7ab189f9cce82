#include "arch/arch.h"
#include "os/linux/file.h"
#include "os/linux/sys.h"

/* The key is new in Linux 6.11, so most C libraries' headers lack it. */
#define SYS_HWPROBE 258
#define HWPROBE_TIME_CSR_FREQ 8

static uint64_t timebase_hz(void)
{
	struct {
		int64_t key;
		uint64_t value;
	} pair = { HWPROBE_TIME_CSR_FREQ, 0 };
	char cells[9];
	uint64_t hz = 0;
	long length;

	/* The device tree comes first, since an older sandbox may kill a caller of hwprobe. */
	length = timecorr_file_read("/sys/firmware/devicetree/base/cpus/timebase-frequency", cells,
				    sizeof(cells));
	for (long i = 0; i < length; i++)
		hz = hz << 8 | (uint8_t)cells[i];
	if (hz == 0 && timecorr_sys_call(SYS_HWPROBE, (long)&pair, 1, 0, 0, 0) == 0 &&
	    pair.key == HWPROBE_TIME_CSR_FREQ)
		hz = pair.value;
	return hz;
}

struct counter timecorr_arch_describe(bool traps)
{
	(void)traps;
	return (struct counter){
		.backend = TIMECORR_BACKEND_RISCV,
		.instruction = TIMECORR_SOURCE_RDTIME,
		.clocksource = "riscv_clocksource",
		.invariant = true,
		.stated_hz = timebase_hz(),
		.stated_by = TIMECORR_ORIGIN_TIMEBASE,
	};
}

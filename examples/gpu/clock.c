#include "clock.h"

#include <err.h>

#include "util.h"

/* A GPU has a crystal. A device in software has a system clock, which a daemon may steer. */
#define CRYSTAL_BAND_PPB 2000
#define STEERED_BAND_PPB 1000000

/* Of all the values that end in the bits of `count`, the one nearest to `expected`. */
static uint64_t nearest(uint64_t mask, uint64_t count, uint64_t expected)
{
	uint64_t lowest = expected - mask / 2;

	return lowest + ((count - lowest) & mask);
}

uint64_t gpu_clock_extend(const struct gpu_clock *clock, uint64_t count)
{
	return nearest(clock->mask, count, clock->value);
}

/* The ticks tell how often the counter has wrapped, however long ago the last sample was. */
void gpu_clock_sample(struct gpu_clock *clock)
{
	uint64_t before = timecorr_ticks_ordered(), count = device_read_counter();
	uint64_t after = timecorr_ticks_ordered();
	uint64_t elapsed_ns = after > clock->ticks ? timecorr_ticks_to_ns(after - clock->ticks) : 0;

	clock->value = nearest(clock->mask, count,
			       clock->value + (uint64_t)((double)elapsed_ns / clock->period_ns));
	clock->ticks = after;
	if (check(timecorr_clock_sample(clock->id, before, clock->value, after),
		  "cannot sample the GPU's clock") == TIMECORR_ESTIMATED)
		warnx("the GPU's clock has jumped, so stamps around now are estimated");
}

/*
 * Vulkan gives the counter's unit, but not its step. For a GPU whose counter moves by many units at
 * a time, set the spec's `step` to that number, or bounds may be too narrow by as much.
 */
struct gpu_clock gpu_clock_add(struct device_counter counter)
{
	struct timecorr_clock_spec spec = {
		.name = "gpu0",
		.hz = (uint64_t)(1e9 / counter.period_ns + 0.5),
		.band_ppb = counter.in_software ? STEERED_BAND_PPB : CRYSTAL_BAND_PPB,
	};
	struct gpu_clock clock = { .period_ns = counter.period_ns,
				   .mask = UINT64_MAX >> (64 - counter.bits) };

	check(timecorr_clock_add(&spec, &clock.id), "cannot add the GPU's clock");
	clock.value = device_read_counter() & clock.mask;
	clock.ticks = timecorr_ticks_ordered();
	gpu_clock_sample(&clock);
	return clock;
}

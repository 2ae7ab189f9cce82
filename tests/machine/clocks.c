/* The machine's counter and clocks, and what can happen to them. */
#include <string.h>

#include "parts.h"
#include "perf/perf.h"

#define USUAL_HZ 2445400000

/* y + (input - x) * (1 + ppb / 10^9) */
struct slope {
	uint64_t x, y;
	int64_t ppb;
};

static uint64_t seed;
static uint64_t awake_ns, counter_since_ns, cpu_ns;
static struct slope raw, mono, perf;
static uint64_t boot_offset, real_offset, tai_offset; /* from the monotonic clock */
static uint64_t namespace_ns;
static struct timecorr_tsc_conv conv;

static uint64_t slope_at(const struct slope *slope, uint64_t input)
{
	return slope->y +
	       timecorr_muldiv(input - slope->x, NS_PER_S + (uint64_t)slope->ppb, NS_PER_S);
}

static uint64_t steps(void)
{
	return timecorr_muldiv(awake_ns - counter_since_ns, machine.step_hz, NS_PER_S);
}

static uint64_t ticks_now(void)
{
	return machine.first_tick + timecorr_muldiv(steps(), machine.hz, machine.step_hz);
}

/* Clocks that the counter drives stand still between its steps. */
static uint64_t source_ns(void)
{
	if (!machine.current || strcmp(machine.current, "tsc\n") != 0)
		return awake_ns;
	return counter_since_ns + timecorr_muldiv(steps(), NS_PER_S, machine.step_hz);
}

/* These three are outside any time namespace. */
static uint64_t raw_now(void)
{
	return slope_at(&raw, source_ns());
}

static uint64_t mono_now(void)
{
	return slope_at(&mono, raw_now());
}

static uint64_t perf_now(void)
{
	uint64_t ns = machine.has_page ? timecorr_tsc_to_perf(&conv, ticks_now())
				       : slope_at(&perf, raw_now());

	return machine.perf_step_ns ? ns - ns % machine.perf_step_ns : ns;
}

static uint64_t linux_clock(enum timecorr_clock clock)
{
	switch (clock) {
	case TIMECORR_TICKS:
		return ticks_now();
	case TIMECORR_PERF:
		return perf_now();
	case TIMECORR_MONOTONIC_RAW:
		return raw_now() + namespace_ns;
	case TIMECORR_BOOTTIME:
		return mono_now() + namespace_ns + boot_offset;
	case TIMECORR_REALTIME:
		return mono_now() + real_offset;
	case TIMECORR_TAI:
		return mono_now() + tai_offset;
	default:
		CHECK(clock == TIMECORR_MONOTONIC, "clock %d", (int)clock);
		return mono_now() + namespace_ns;
	}
}

uint64_t machine_clock(enum timecorr_clock clock)
{
	bool wall = clock == TIMECORR_REALTIME || clock == TIMECORR_TAI;
	uint64_t ns, step_ns = wall ? machine.wall_step_ns : machine.step_ns;

	CHECK(machine.hz != 0, "the machine has not booted");
	if (machine.system == LINUX || clock >= TIMECORR_TICKS)
		return linux_clock(clock);
	if (wall)
		ns = linux_clock(clock);
	else
		ns = (machine.system == BSD ? mono_now() : raw_now()) +
		     (machine.system == WINDOWS || clock == TIMECORR_BOOTTIME ? boot_offset : 0);
	return step_ns ? ns - ns % step_ns : ns;
}

int64_t clocks_namespace_ns(void)
{
	return (int64_t)namespace_ns;
}

void clocks_publish(struct perf_event_mmap_page *page)
{
	page->cap_user_time_zero = machine.has_page;
	page->time_shift = (uint16_t)conv.time_shift;
	page->time_mult = (uint32_t)conv.time_mult;
	page->time_zero = conv.time_zero;
}

struct machine usual_machine(void)
{
	return (struct machine){ .hz = USUAL_HZ,
				 .step_hz = 100000000,
				 .first_tick = UINT64_C(1) << 43,
				 .current = "tsc\n",
				 .available = "tsc hpet\n",
				 .read_ns = 24,
				 .perf_drift_ppb = 410 };
}

static void set_default(uint64_t *field, uint64_t value)
{
	*field = *field ? *field : value;
}

void machine_boot(struct machine description, uint64_t boot_seed)
{
	machine = description;
	set_default(&machine.hz, USUAL_HZ);
	set_default(&machine.step_hz, machine.hz);
	set_default(&machine.read_ns, usual_machine().read_ns);
	set_default(&machine.jiffy_ns, 4 * NS_PER_MS);
	set_default(&machine.stamp_ns, 400);
	seed = boot_seed;
	awake_ns = counter_since_ns = namespace_ns = boot_offset = 0;
	raw = (struct slope){ 0, 5000 * NS_PER_S, 0 };
	mono = (struct slope){ raw.y, raw.y + 40 * NS_PER_MS, 0 };
	perf = (struct slope){ raw.y, raw.y + 140 * NS_PER_MS, machine.perf_drift_ppb };
	real_offset = 1790000000 * NS_PER_S + 123456789;
	tai_offset = real_offset + 37 * NS_PER_S;
	conv = timecorr_conv_through(machine.first_tick, perf.y, machine.hz, NS_PER_S);
}

void machine_slew(int64_t ppb)
{
	mono = (struct slope){ raw_now(), mono_now(), ppb };
}

void machine_drift_raw(int64_t ppb)
{
	raw = (struct slope){ source_ns(), raw_now(), ppb };
}

void machine_set_time(int64_t ns)
{
	real_offset += (uint64_t)ns;
	tai_offset += (uint64_t)ns;
}

void machine_leap_second(void)
{
	real_offset -= NS_PER_S;
}

void machine_enter_namespace(int64_t offset_ns)
{
	namespace_ns += (uint64_t)offset_ns;
}

/* The clocks go on from where they are. */
static void restart_counter(uint64_t ticks, uint64_t hz)
{
	conv = timecorr_conv_through(ticks, perf_now(), hz, NS_PER_S);
	raw = (struct slope){ awake_ns, raw_now(), raw.ppb };
	counter_since_ns = awake_ns;
	machine.first_tick = ticks;
	machine.step_hz = machine.step_hz == machine.hz ? hz : machine.step_hz;
	machine.hz = hz;
}

void machine_suspend(uint64_t ns, enum sleeping_counter counter)
{
	uint64_t ticks = ticks_now();

	if (counter >= COUNTER_RUNS_ON)
		ticks += timecorr_muldiv(ns, machine.hz, NS_PER_S);
	restart_counter(counter == COUNTER_RESETS ? machine.hz / 100 : ticks, machine.hz);
	if (counter == COUNTER_AND_PERF_RUN_ON) {
		perf.y += ns;
		conv.time_zero += ns;
	}
	boot_offset += ns;
	machine_set_time((int64_t)ns);
}

void machine_jump_counter(int64_t ns, uint64_t hz)
{
	uint64_t ticks = ticks_now();
	uint64_t jump = timecorr_muldiv((uint64_t)(ns < 0 ? -ns : ns), machine.hz, NS_PER_S);

	restart_counter(ns < 0 ? subtract_capped(ticks, jump) : ticks + jump, hz);
}

void machine_run(uint64_t ns)
{
	awake_ns += ns;
	cpu_ns += ns;
	if (!perf_count(ns, ns))
		truth.missed_ns += ns;
}

void clocks_pass(uint64_t ns)
{
	awake_ns += ns;
	cpu_ns += ns;
	perf_count(ns, 0);
}

uint64_t clocks_random(uint64_t low, uint64_t high)
{
	return random_between(&seed, low, high);
}

static bool one_in(uint64_t every)
{
	return every != 0 && random_next(&seed) % every == 0;
}

void clocks_spend(uint64_t ns)
{
	clocks_pass(clocks_random(ns, ns + ns / 2));
	if (one_in(machine.preempt_every))
		awake_ns += clocks_random(2 * NS_PER_US, 3 * NS_PER_MS);
}

uint64_t clocks_read(clockid_t clock)
{
	uint64_t ns;

	if (clock == CLOCK_THREAD_CPUTIME_ID) {
		clocks_pass(MACHINE_CALL_NS + machine.cpu_clock_ns);
		return cpu_ns;
	}
	clocks_spend(machine.read_ns / 2);
	if (clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE) {
		ns = machine_clock(clock == CLOCK_MONOTONIC_COARSE ? TIMECORR_MONOTONIC
								   : TIMECORR_REALTIME);
		return machine.no_coarse ? ns : ns - (mono_now() + namespace_ns) % machine.jiffy_ns;
	}
	ns = machine_clock((enum timecorr_clock)clock);
	clocks_spend(machine.read_ns / 3);
	return ns;
}

uint64_t clocks_read_counter(void)
{
	uint64_t ticks;

	clocks_spend(machine.read_ns / 3);
	ticks = machine_clock(TIMECORR_TICKS);
	clocks_spend(machine.read_ns / 3);
	return one_in(machine.wild_every) ? ticks ^ ((UINT64_C(1) << clocks_random(10, 40)) - 1)
					  : ticks;
}

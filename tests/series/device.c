#include "device.h"

#include <inttypes.h>
#include <string.h>

#include "clock/clock.h"
#include "test.h"

#define PARTS_PER_NS 1024

struct device devices[DEVICES_AT_ONCE];

static uint64_t own_time(const struct device *device)
{
	return device->own_time +
	       timecorr_muldiv(machine_clock(TIMECORR_MONOTONIC_RAW) - device->since_ns,
			       (NS_PER_S + (uint64_t)device->ppb) * PARTS_PER_NS, NS_PER_S);
}

uint64_t device_value(const struct device *device)
{
	uint64_t counted =
		timecorr_muldiv(own_time(device), device->spec.hz, NS_PER_S * PARTS_PER_NS);

	return device->first_value + counted - counted % max_u64(device->spec.step, 1);
}

void device_slew(struct device *device, int64_t ppb)
{
	device->own_time = own_time(device);
	device->since_ns = machine_clock(TIMECORR_MONOTONIC_RAW);
	device->ppb = ppb;
}

void device_set(struct device *device, uint64_t value)
{
	device->first_value = value;
	device->own_time = 0;
	device->since_ns = machine_clock(TIMECORR_MONOTONIC_RAW);
}

struct device *device_add(size_t index, struct timecorr_clock_spec spec, uint64_t first_value)
{
	struct device *device = &devices[index];

	*device = (struct device){ .spec = spec };
	assert_int_equal(timecorr_clock_add(&spec, &device->clock), 0);
	device_set(device, first_value);
	return device;
}

static uint64_t true_ticks(void)
{
	return machine_clock(uses_counter(timecorr_source()) ? TIMECORR_TICKS
							     : TIMECORR_MONOTONIC_RAW);
}

int device_sample(const struct device *device, uint64_t before_ns, uint64_t after_ns)
{
	uint64_t before = true_ticks(), value;

	machine_run(before_ns);
	value = device_value(device);
	machine_run(after_ns);
	return timecorr_clock_sample(device->clock, before, value, true_ticks());
}

struct moment moment_now(void)
{
	struct instant instant = machine_now();
	struct moment moment;

	memcpy(moment.value, instant.value, sizeof(instant.value));
	moment.value[TICKS] = true_ticks();
	for (size_t i = 0; i < DEVICES_AT_ONCE; i++)
		moment.value[COLUMNS + i] = device_value(&devices[i]);
	return moment;
}

enum timecorr_clock clock_in_place(int place)
{
	return place < COLUMNS ? clock_of(place) : devices[place - COLUMNS].clock;
}

void check_outcome(const struct moment *moment, int from, int to, struct outcome *outcome)
{
	uint64_t hz = to >= COLUMNS ? devices[to - COLUMNS].spec.hz
		      : to == TICKS ? timecorr_frequency()
				    : NS_PER_S;

	CHECK(outcome->status >= 0, "clock %d to %d: %s", clock_in_place(from), clock_in_place(to),
	      strerror(-outcome->status));
	outcome->off_ns =
		timecorr_muldiv(distance_u64(outcome->result, moment->value[to]), NS_PER_S, hz);
	CHECK(outcome->off_ns <= outcome->error_ns,
	      "clock %d to %d at raw %" PRIu64 ": off by %" PRIu64 ", bound %" PRIu64 ", status %d",
	      clock_in_place(from), clock_in_place(to), moment->value[RAW], outcome->off_ns,
	      outcome->error_ns, outcome->status);
}

struct outcome check_moment(const struct timecorr_timeline *timeline, const struct moment *moment,
			    int from, int to)
{
	struct outcome outcome = { 0 };

	outcome.status = timecorr_convert(timeline, clock_in_place(from), moment->value[from],
					  clock_in_place(to), &outcome.result, &outcome.error_ns);
	check_outcome(moment, from, to, &outcome);
	return outcome;
}

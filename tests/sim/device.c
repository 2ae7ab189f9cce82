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

static uint64_t mask_of(const struct device *device)
{
	return UINT64_MAX >> (64 - device->spec.bits) % 64;
}

uint64_t device_value(const struct device *device)
{
	uint64_t counted =
		timecorr_muldiv(own_time(device), device->spec.hz, NS_PER_S * PARTS_PER_NS);

	return (device->first_value + counted - counted % max_u64(device->spec.step, 1)) &
	       mask_of(device);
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
	return device_add_hinted(index, spec, spec, first_value);
}

struct device *device_add_hinted(size_t index, struct timecorr_clock_spec spec,
				 struct timecorr_clock_spec hints, uint64_t first_value)
{
	struct device *device = &devices[index];

	*device = (struct device){ .spec = spec };
	assert_int_equal(timecorr_clock_add(&hints, &device->clock), 0);
	device_set(device, first_value);
	return device;
}

static uint64_t true_ticks(void)
{
	return machine_clock(uses_counter(timecorr_source()) ? TIMECORR_TICKS
							     : TIMECORR_MONOTONIC_RAW);
}

struct reading device_read(const struct device *device, uint64_t before_ns, uint64_t after_ns)
{
	struct reading reading = { .before = true_ticks() };

	machine_run(before_ns);
	reading.value = device_value(device);
	machine_run(after_ns);
	reading.after = true_ticks();
	return reading;
}

int device_give(const struct device *device, struct reading reading)
{
	return timecorr_clock_sample(device->clock, reading.before, reading.value, reading.after);
}

int device_sample(const struct device *device, uint64_t before_ns, uint64_t after_ns)
{
	return device_give(device, device_read(device, before_ns, after_ns));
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

void measure_outcome(const struct timecorr_timeline *timeline, const struct moment *moment, int to,
		     struct outcome *outcome)
{
	uint64_t mask = to >= COLUMNS ? mask_of(&devices[to - COLUMNS]) : UINT64_MAX;
	uint64_t off = (outcome->result - moment->value[to]) & mask;
	struct timecorr_clock_spec spec = { .hz = NS_PER_S };

	CHECK(outcome->status >= 0, "to clock %d: %s", clock_in_place(to),
	      strerror(-outcome->status));
	CHECK(outcome->result <= mask, "a result is wider than its counter");
	if (to >= COLUMNS || to == TICKS)
		assert_int_equal(timecorr_clock_describe(timeline, clock_in_place(to), &spec), 0);
	off = mask == UINT64_MAX ? distance_u64(outcome->result, moment->value[to])
				 : min_u64(off, -off & mask);
	outcome->off_ns = timecorr_muldiv(off, NS_PER_S, spec.hz);
}

void check_outcome(const struct timecorr_timeline *timeline, const struct moment *moment, int from,
		   int to, struct outcome *outcome)
{
	measure_outcome(timeline, moment, to, outcome);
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
	check_outcome(timeline, moment, from, to, &outcome);
	return outcome;
}

/*
 * Ten times the history is about ten times the work. The sources that sample and look up are built
 * into this program with a call in each basic block, so work is counted, and no time is measured.
 */
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>

#include "device.h"
#include "test.h"

#define LIVE timecorr_timeline_self()
#define DEVICE COLUMNS
#define PERIOD_NS (100 * NS_PER_MS)
#define FEW 300
#define MANY (10 * FEW)
/* Binary searches add their logarithm to the factor of ten. */
#define MOST_GROWTH 14

static uint64_t work;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the compiler's name */
void __sanitizer_cov_trace_pc(void);
void __sanitizer_cov_trace_pc(void)
{
	work++;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static const struct row {
	const char *name;
	enum {
		RUNS,
		RESETS,
		PAUSES
	} fault;              /* after every fourth period */
	bool sampled_at_ends; /* and nowhere between */
	bool name_alone;
	int to;
} rows[] = {
	{ "many_samples", RUNS, false, false, MONO },
	{ "many_anchors_between_two_samples", RUNS, true, false, MONO },
	{ "many_resets_of_two_clocks", RESETS, false, false, DEVICE + 1 },
	{ "many_resets_and_no_hints", RESETS, false, true, DEVICE + 1 },
	{ "many_pauses_and_no_hints", PAUSES, false, true, MONO },
};

static struct moment moments[MANY];
static uint8_t stream[4 << 20];

static void disturb(const struct row *row, struct device *device)
{
	if (row->fault == RESETS) {
		device_set(device, 0);
	} else if (row->fault == PAUSES) {
		device_slew(device, -(int64_t)NS_PER_S);
		machine_run(PERIOD_NS / 4);
		device_slew(device, 0);
	}
}

/* Returns the size of the stream. */
static size_t record(const struct row *row, size_t periods)
{
	struct timecorr_clock_spec spec = {
		.name = "a", .hz = NS_PER_S, .step = 1, .band_ppb = 2000
	};
	uint64_t position = 0;
	size_t streamed = 0;

	machine_boot(usual_machine(), test_seed());
	for (size_t i = 0; i < DEVICES_AT_ONCE; i++, spec.name[0]++)
		device_add_hinted(i, spec,
				  row->name_alone
					  ? (struct timecorr_clock_spec){ .name = { spec.name[0] } }
					  : spec,
				  0);
	for (size_t n = 0; n <= periods; n++) {
		size_t size = sizeof(stream) - streamed;

		for (size_t i = 0; i < DEVICES_AT_ONCE; i++) {
			if (n % 4 == 0)
				disturb(row, &devices[i]);
			if (!row->sampled_at_ends || n % periods == 0)
				assert_true(device_sample(&devices[i], 50, 50) >= 0);
		}
		assert_int_equal(timecorr_timeline_drain(&position, stream + streamed, &size), 0);
		streamed += size;
		machine_run(PERIOD_NS / 2);
		moments[n % periods] = moment_now();
		machine_run(PERIOD_NS / 2);
	}
	return streamed;
}

static uint64_t convert_all(const struct timecorr_timeline *timeline, size_t count, int from,
			    int to)
{
	uint64_t start = work, result;

	for (size_t i = 1; i < count; i++)
		assert_true(timecorr_convert(timeline, clock_in_place(from), moments[i].value[from],
					     clock_in_place(to), &result, NULL) >= 0);
	return work - start;
}

enum stage {
	RECORD,
	LOAD,
	FROM_DEVICE,
	TO_DEVICE,
	STAGES
};

struct trial {
	const struct row *row;
	size_t periods;
	uint64_t *work; /* of each stage, shared with the parent */
};

static void run_trial(const void *argument)
{
	const struct trial *trial = argument;
	size_t size = record(trial->row, trial->periods);
	struct timecorr_timeline *loaded = NULL;

	trial->work[RECORD] = work;
	assert_int_equal(timecorr_timeline_load(&loaded, stream, size), 0);
	trial->work[LOAD] = work - trial->work[RECORD];
	trial->work[FROM_DEVICE] = convert_all(loaded, trial->periods, DEVICE, trial->row->to);
	trial->work[TO_DEVICE] = convert_all(loaded, trial->periods, MONO, DEVICE);
	timecorr_timeline_free(loaded);
}

static void check_growth(const void *row)
{
	uint64_t *few = mmap(NULL, sizeof(uint64_t[2][STAGES]), PROT_READ | PROT_WRITE,
			     MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	uint64_t *many = few + STAGES;

	assert_ptr_not_equal(few, MAP_FAILED);
	in_child(run_trial, &(struct trial){ row, FEW, few }, 300);
	in_child(run_trial, &(struct trial){ row, MANY, many }, 300);
	for (int stage = 0; stage < STAGES; stage++) {
		printf("stage %d: %.1f times the work\n", stage,
		       (double)many[stage] / (double)few[stage]);
		CHECK(few[stage] > FEW && many[stage] <= MOST_GROWTH * few[stage],
		      "stage %d: from %" PRIu64 " to %" PRIu64, stage, few[stage], many[stage]);
	}
}

/* The cache is read by inline code, which is not counted. */
CHILD_TEST(a_single_conversion_is_cached)
{
	size_t size = record(&rows[0], FEW);
	struct timecorr_timeline *loaded = NULL;

	assert_int_equal(timecorr_timeline_load(&loaded, stream, size), 0);
	for (int i = 0; i < 4; i++) {
		const struct timecorr_timeline *timeline = i / 2 ? loaded : LIVE;
		int from = i % 2 ? DEVICE : MONO, to = i % 2 ? MONO : DEVICE;
		uint64_t first = convert_all(timeline, FEW, from, to);
		uint64_t second = convert_all(timeline, FEW, from, to);

		CHECK(second < first / 50, "%d: %" PRIu64 ", then %" PRIu64, i, first, second);
	}
	timecorr_timeline_free(loaded);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_single_conversion_is_cached) };

	return RUN_ROWS(rows, check_growth) + cmocka_run_group_tests(tests, NULL, NULL);
}

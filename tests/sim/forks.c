/* A child has its parent's history, whatever the parent or the clocks were doing at the fork. */
#include <errno.h>
#include <string.h>

#include "simulation.h"
#include "test.h"
#include "timeline/live/live.h"

#define LIVE timecorr_timeline_self()
#define PERIOD_NS (100 * NS_PER_MS)
#define DAY_NS (86400 * (int64_t)NS_PER_S)
/* Copying a full timeline is slow, so only one in this many of the small changes is checked. */
#define CHECKED_EVERY 23

__typeof__(timecorr_undo_keep) __real_timecorr_undo_keep, __wrap_timecorr_undo_keep;
__typeof__(timecorr_undo_commit) __real_timecorr_undo_commit, __wrap_timecorr_undo_commit;

static struct snapshot {
	struct timecorr_timeline header;
	struct entry entries[MOST_ANCHORS];
	uint32_t order[MOST_ANCHORS], breaks[MOST_BREAKS];
	size_t samples;
} before, rolled_back;

static struct undo_place places[2 * MOST_ANCHORS];
static size_t place_count, most_places;
static unsigned changes, checks_due;
static bool checking;

static void take_snapshot(struct snapshot *snapshot)
{
	memset(snapshot, 0, sizeof(*snapshot));
	memcpy(&snapshot->header, LIVE, sizeof(*LIVE));
	for (size_t i = 0; i < LIVE->count; i++)
		memcpy(&snapshot->entries[i], entry_at(LIVE, i), sizeof(struct entry));
	memcpy(snapshot->order, LIVE->order, LIVE->used * sizeof(*LIVE->order));
	memcpy(snapshot->breaks, LIVE->breaks, LIVE->break_count * sizeof(*LIVE->breaks));
	snapshot->samples = LIVE->added_count ? LIVE->added[0]->count : 0;
}

void __wrap_timecorr_undo_keep(struct undo *undo, void *at, size_t size)
{
	if (undo && undo->size == 0) {
		place_count = 0;
		checking = checks_due > 0 || ++changes % CHECKED_EVERY == 0;
		checks_due -= checks_due > 0;
		if (checking)
			take_snapshot(&before);
	}
	if (undo)
		places[place_count++] = (struct undo_place){ at, size };
	__real_timecorr_undo_keep(undo, at, size);
}

/* Takes the whole change back, as the child of a fork just now would, and then makes it again. */
void __wrap_timecorr_undo_commit(struct undo *undo)
{
	static struct undo redo;

	assert_in_range(undo->size, 1, UNDO_ROOM);
	if (checking) {
		for (size_t i = 0; i < place_count; i++)
			__real_timecorr_undo_keep(&redo, places[i].at, places[i].size);
		timecorr_undo_roll_back(undo);
		take_snapshot(&rolled_back);
		CHECK(memcmp((char *)&before, (char *)&rolled_back, sizeof(before)) == 0,
		      "a write was not kept");
		timecorr_undo_roll_back(&redo);
		most_places = (size_t)max_u64(most_places, place_count);
	}
	__real_timecorr_undo_commit(undo);
}

static void sync_times(int count)
{
	for (int i = 0; i < count; i++) {
		machine_run(PERIOD_NS);
		assert_int_equal(timecorr_sync(NULL, NULL, 0), 0);
	}
}

static void fill_timeline(bool has_page)
{
	struct machine description = usual_machine();

	description.has_page = has_page;
	machine_boot(description, test_seed());
	checks_due = 3;
	sync_times(MOST_ANCHORS + 500);
}

/* Perf's first correlation rewrites every entry, and later ones those since the last. */
static void correlate(const void *has_page)
{
	fill_timeline(*(const bool *)has_page);
	checks_due = 50;
	assert_int_equal(timecorr_init(TIMECORR_INIT_PERF), 0);
	sync_times(500);
	machine_suspend(NS_PER_S, COUNTER_STOPS);
	checks_due = 20;
	sync_times(20);
	assert_true(most_places > MOST_ANCHORS);
}

TEST(anchors_and_correlations_can_be_taken_back)
{
	in_child(correlate, &(bool){ false }, 300);
	in_child(correlate, &(bool){ true }, 300);
}

/* A small step becomes an error, a large one moves all older anchors, and sleep drops them. */
static void flood(const void *step_ns)
{
	fill_timeline(false);
	for (int i = 0; i < MOST_BREAKS + 3; i++) {
		if (*(const int64_t *)step_ns)
			machine_set_time(*(const int64_t *)step_ns);
		else
			machine_suspend(NS_PER_S, COUNTER_STOPS);
		checks_due = i >= MOST_BREAKS ? 2 : 0;
		sync_times(1);
	}
	assert_int_equal(LIVE->break_count, MOST_BREAKS);
}

TEST(so_can_each_way_to_forget_a_break)
{
	static const int64_t steps_ns[] = { 10 * NS_PER_MS, DAY_NS, 0 };

	for (size_t i = 0; i < COUNT_OF(steps_ns); i++)
		in_child(flood, &steps_ns[i], 300);
}

CHILD_TEST(so_can_the_loss_of_history_in_the_queue)
{
	fill_timeline(false);
	for (int i = 0; i < 2 * 5000; i++) {
		machine_set_time(i % 2 ? 0 : DAY_NS);
		machine_run(PERIOD_NS);
		timecorr_now(TIMECORR_TICKS);
	}
	checks_due = 2;
	sync_times(1);
	assert_int_not_equal(LIVE->overflows, 0);
}

static enum timecorr_clock device;
static struct instant stamp;

/* The device shows the ticks. */
static void sample(void)
{
	uint64_t ticks = timecorr_ticks_ordered();

	assert_int_equal(timecorr_clock_sample(device, ticks, ticks, timecorr_ticks_ordered()), 0);
	sync_times(1);
}

static void record_a_stamp(void)
{
	struct timecorr_clock_spec spec = { .name = "device", .step = 1 };

	machine_boot(usual_machine(), test_seed());
	spec.hz = timecorr_frequency();
	assert_int_equal(timecorr_clock_add(&spec, &device), 0);
	for (int i = 0; i < 10; i++) {
		if (i == 5)
			stamp = machine_now();
		sample();
	}
}

static int convert_from_device(void)
{
	return timecorr_convert(LIVE, device, stamp.value[TICKS], TIMECORR_TICKS, &(uint64_t){ 0 },
				NULL);
}

static void find_history(const void *unused __attribute__((unused)))
{
	uint64_t error_ns;

	assert_int_equal(check_conversion(LIVE, &stamp, TICKS, REAL, &error_ns), 0);
	assert_in_range(error_ns, 1, NS_PER_US);
	assert_int_equal(convert_from_device(), 0);
}

CHILD_TEST(a_child_keeps_history_from_before_a_break_that_its_parent_has_not_seen)
{
	record_a_stamp();
	machine_set_time(DAY_NS);
	in_child(find_history, NULL, 60);
	machine_suspend(NS_PER_S, COUNTER_RUNS_ON);
	in_child(find_history, NULL, 60);
}

static void enter_namespace(const void *unused __attribute__((unused)))
{
	machine_enter_namespace(DAY_NS);
	checks_due = 1;
	assert_in_range(live_info().anchors, 1, 2);
	assert_int_equal(convert_from_device(), -ENODATA);
}

CHILD_TEST(a_child_in_another_time_namespace_starts_again)
{
	record_a_stamp();
	in_child(enter_namespace, NULL, 60);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(anchors_and_correlations_can_be_taken_back),
		cmocka_unit_test(so_can_each_way_to_forget_a_break),
		cmocka_unit_test(so_can_the_loss_of_history_in_the_queue),
		cmocka_unit_test(
			a_child_keeps_history_from_before_a_break_that_its_parent_has_not_seen),
		cmocka_unit_test(a_child_in_another_time_namespace_starts_again),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The inline reader on views made by hand, around the real counter. */
#include "clock/clock.h"
#include "test.h"

#ifdef TIMECORR_HAVE_COUNTER

static struct timecorr_view view;

static bool accepts(uint64_t base_ticks, uint64_t span_ticks, uint64_t kind)
{
	struct segment segment = { kind, base_ticks, span_ticks, .ns = 77 };
	uint64_t ns = 0;
	bool accepted;

	timecorr_segment_show(&segment, &view.clocks[TIMECORR_TAI]);
	accepted = timecorr_view_read(&view, TIMECORR_TAI, false, &ns);
	CHECK(!accepted || ns == 77, "not the segment's value");
	return accepted;
}

TEST(it_declines_a_counter_that_has_jumped_either_way)
{
	uint64_t far = UINT64_C(1) << 40;

	assert_false(timecorr_view_read(&view, TIMECORR_TAI, false, &far));
	assert_true(accepts(timecorr_counter_read(), UINT32_MAX, SEGMENT_ON_COUNTER) ||
		    accepts(timecorr_counter_read(), UINT32_MAX, SEGMENT_ON_COUNTER));
	assert_false(accepts(timecorr_counter_read() + far, UINT32_MAX, SEGMENT_ON_COUNTER));
	assert_false(accepts(timecorr_counter_read() - far, UINT32_MAX, SEGMENT_ON_COUNTER));
	assert_false(accepts(timecorr_counter_read() - 5, 5, SEGMENT_ON_COUNTER));
	assert_false(accepts(timecorr_counter_read(), UINT32_MAX, SEGMENT_ON_RAW));
}

TEST(the_sequence_wraps_and_a_stopped_writer_keeps_it_declining)
{
	view.clocks[TIMECORR_TAI].sequence = UINT32_MAX;
	accepts(0, 1, SEGMENT_ON_COUNTER);
	assert_int_equal(view.clocks[TIMECORR_TAI].sequence, 3);
	view.clocks[TIMECORR_TAI].sequence = 6;
	assert_false(accepts(timecorr_counter_read(), UINT32_MAX, SEGMENT_ON_COUNTER));
	assert_int_equal(view.clocks[TIMECORR_TAI].span_ticks, 1);
}

#endif

TEST(a_segment_that_starts_ahead_slows_to_meet_the_clock)
{
	struct rates rates = { .anchor.value[TICKS] = 1000, .length_ticks = 4000 };
	uint64_t one = UINT64_C(1) << MULT_SHIFT;
	struct segment segment;

	timecorr_segment_draw(&segment, &rates, 3000, 50000, one, 0);
	assert_true(segment.ns == 52000 && segment.length_ticks == 2000 && segment.mult == one);
	timecorr_segment_draw(&segment, &rates, 3000, 50000, one, 53000);
	assert_true(segment.ns == 53000 && segment_at(&segment, 2000) == 54000);
	timecorr_segment_draw(&segment, &rates, 3000, 50000, one, 60000);
	assert_true(segment.ns == 60000 && segment.mult == 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
#ifdef TIMECORR_HAVE_COUNTER
		cmocka_unit_test(it_declines_a_counter_that_has_jumped_either_way),
		cmocka_unit_test(the_sequence_wraps_and_a_stopped_writer_keeps_it_declining),
#endif
		cmocka_unit_test(a_segment_that_starts_ahead_slows_to_meet_the_clock),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The machine's perf events: counts, pages and records. */
#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parts.h"

#define MOST_EVENTS 32
/* What the library retires between opening an event and reading it. */
#define OPENING_INSTRUCTIONS 7

/* An event lives while it has a descriptor or a mapping. */
static struct event {
	bool open, hardware;
	struct perf_event_attr attr;
	unsigned core;
	int cpu; /* -1 for any */
	uint64_t id, count, enabled_ns, running_ns;
	struct perf_event_mmap_page *page;
} events[MOST_EVENTS];
static struct event *events_end = events; /* past the last that was ever used */
static uint64_t counter;

/* How long after the first of three events the second stamps a record. */
static uint64_t first_stamp_ns;

static bool runs(const struct event *event)
{
	return event->hardware && (event->open || event->page) && !machine.taken &&
	       (event->cpu < 0 ? event->core == machine.core : event->cpu == (int)machine.cpu);
}

bool perf_count(uint64_t ns, uint64_t instructions)
{
	bool ran = false;

	if (machine.stays_at_zero)
		instructions = 0;
	for (struct event *event = events; event < events_end; event++) {
		event->enabled_ns += ns;
		if (runs(event)) {
			event->running_ns += ns;
			event->count += instructions;
			ran = true;
		}
	}
	truth.counted += ran ? instructions : 0;
	counter += ran ? instructions : 0;
	return ran;
}

static uint64_t counter_mask(void)
{
	return machine.width ? UINT64_MAX >> (64 - machine.width) : 0;
}

uint64_t machine_counter(uint32_t index)
{
	return index == machine.index ? counter & counter_mask() : 0x5a5a5a5a;
}

static void refresh(const struct event *event, bool with_sign)
{
	struct perf_event_mmap_page *page = event->page;
	uint64_t previous = counter & counter_mask();

	page->lock += 2;
	clocks_publish(page);
	if (!event->hardware)
		return;
	if (with_sign && previous > counter_mask() / 2)
		previous |= ~counter_mask();
	page->cap_user_rdpmc = machine.user_access;
	page->pmc_width = machine.width;
	page->index = runs(event) ? machine.index : 0;
	page->offset = (int64_t)(event->count - (page->index ? previous : 0));
	page->time_enabled = event->enabled_ns;
	page->time_running = event->running_ns;
}

void machine_switch(uint64_t raw)
{
	counter = raw;
	for (struct event *event = events; event < events_end; event++)
		if (event->page && !event->attr.disabled)
			refresh(event, true);
}

/* Which core type the event is for, or an error. */
static int find_core(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE;
	uint32_t type = generic ? (uint32_t)(attr->config >> 32) : attr->type;

	if (machine.hardware_error)
		return -machine.hardware_error;
	if (machine.instructions_error && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		return -machine.instructions_error;
	if (machine.offline_type && machine.offline_type == (type ? type : machine.core_types[0]))
		return -ENOMEM;
	if (type == 0)
		return 0;
	if (generic ? machine.no_extended_types : attr->config != 0x08 && attr->config != 0x11)
		return -ENOENT;
	for (int core = 0; core < (int)COUNT_OF(machine.core_types); core++)
		if (machine.core_types[core] == type && type != machine.type_without_event)
			return core;
	return -ENOENT;
}

static long add_event(const struct perf_event_attr *attr, unsigned core, int cpu)
{
	static uint64_t last_id;
	struct event *event = events;

	while (event->open || event->page)
		CHECK(++event < events + MOST_EVENTS, "too many events");
	events_end += event == events_end;
	*event = (struct event){ .open = true,
				 .hardware = attr->type != PERF_TYPE_SOFTWARE,
				 .attr = *attr,
				 .core = core,
				 .cpu = cpu,
				 .id = ++last_id };
	truth.descriptors++;
	if (attr->mmap_data)
		first_stamp_ns = clocks_random(2, 2 * machine.stamp_ns - 2);
	if (event->hardware) {
		/* The kernel starts the counter half a wrap from the top. */
		counter = counter_mask() / 2 + 2;
		perf_count(OPENING_INSTRUCTIONS, OPENING_INSTRUCTIONS);
	}
	return FIRST_EVENT + (event - events);
}

long perf_open(const struct perf_event_attr *attr, int cpu)
{
	int core;

	if (!attr)
		return machine.filter_error ? -machine.filter_error : -EINVAL;
	CHECK(attr->exclude_kernel, "an unprivileged thread may not open this event");
	truth.perf_opens += !attr->use_clockid;
	clocks_pass(20 * MACHINE_CALL_NS);
	if (machine.filter_error || machine.open_error)
		return machine.filter_error ? -machine.filter_error : -machine.open_error;
	if (machine.cpus && cpu >= (int)machine.cpus)
		return -EINVAL;
	if (attr->use_clockid && machine.clockid_error)
		return -machine.clockid_error;
	core = attr->type == PERF_TYPE_SOFTWARE ? 0 : find_core(attr);
	return core < 0 ? core : add_event(attr, (unsigned)core, cpu);
}

static struct event *event_of(int fd)
{
	size_t i = (size_t)fd - FIRST_EVENT;

	CHECK(i < MOST_EVENTS && events[i].open, "descriptor %d is not open", fd);
	clocks_pass(MACHINE_CALL_NS);
	return &events[i];
}

long perf_read(int fd, void *buffer, size_t size)
{
	const struct event *event = event_of(fd);
	uint64_t values[] = { event->count, event->enabled_ns, event->running_ns };

	CHECK(size == sizeof(values), "a read of %zu bytes", size);
	truth.event_reads++;
	if (machine.empty_reads > 0) {
		machine.empty_reads--;
		return 0;
	}
	memcpy(buffer, values, size);
	return (long)size;
}

long perf_ioctl(int fd, unsigned long request, void *argument)
{
	CHECK(request == PERF_EVENT_IOC_ID, "ioctl %lx", request);
	*(uint64_t *)argument = event_of(fd)->id;
	return 0;
}

long perf_close(int fd)
{
	event_of(fd)->open = false;
	truth.descriptors--;
	return 0;
}

/* The ring has one page of data, and no test fills it. */
static void write_record(struct perf_event_mmap_page *page, const void *record, size_t size)
{
	size_t page_size = (size_t)getpagesize();

	CHECK(page->data_head + size <= page_size, "the ring is full");
	memcpy((char *)page + page_size + page->data_head, record, size);
	page->data_head += size;
}

int perf_map(int fd, size_t size, void **address)
{
	struct event *event = event_of(fd);
	struct {
		struct perf_event_header header;
		uint64_t abi, first_register;
	} sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, machine.sample_abi, 0 };

	if (machine.map_error)
		return -machine.map_error;
	event->page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(event->page != MAP_FAILED, "mmap: %s", strerror(errno));
	event->page->cap_bit0_is_deprecated = 1;
	refresh(event, false);
	if (machine.sample_abi && event->attr.sample_period)
		write_record(event->page, &sample, sizeof(sample));
	truth.pages++;
	*address = event->page;
	return 0;
}

void perf_forget_mapping(const void *address)
{
	for (struct event *event = events; event < events_end; event++)
		if (event->page == address) {
			event->page = NULL;
			truth.pages--;
		}
}

/* Stamps ignore time namespaces. */
static void write_mmap_record(const struct event *event, uintptr_t address)
{
	struct {
		struct perf_event_header header;
		uint64_t ids, address, length, offset, name, time;
	} record = { { PERF_RECORD_MMAP, 0, sizeof(record) }, .address = address };

	record.time = event->attr.use_clockid
			      ? machine_clock((enum timecorr_clock)event->attr.clockid) -
					(uint64_t)clocks_namespace_ns()
			      : machine_clock(TIMECORR_PERF);
	write_record(event->page, &record, sizeof(record));
}

/*
 * The second stamp falls anywhere between the first and the third, but at the same place for all
 * the records of one set of events. So a correlation can be off by nearly all of its bound.
 */
long perf_mprotect(uintptr_t address)
{
	uint64_t gap_ns = first_stamp_ns;
	bool lost = machine.lost_records > 0;

	machine.lost_records -= lost;
	clocks_spend(2 * MACHINE_CALL_NS);
	for (struct event *event = events; event < events_end && !lost; event++)
		if (event->page && event->attr.mmap_data) {
			write_mmap_record(event, address);
			clocks_pass(gap_ns);
			gap_ns = 2 * machine.stamp_ns - gap_ns;
		}
	clocks_spend(2 * MACHINE_CALL_NS);
	return 0;
}

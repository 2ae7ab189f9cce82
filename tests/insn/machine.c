#include "machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/directory.h"
#include "os/file.h"
#include "os/sys.h"
#include "test.h"

#define FIRST_FD 5000
#define MOST_EVENTS 256
/* What the library retires between opening an event and reading it. */
#define OPENING_INSTRUCTIONS 7

#define WRAPPED(name) extern __typeof__(name) __wrap_##name, __real_##name
WRAPPED(timecorr_clock_ns);
WRAPPED(timecorr_directory_each);
WRAPPED(timecorr_file_read);
WRAPPED(timecorr_sys_call);
WRAPPED(timecorr_sys_close);
WRAPPED(timecorr_sys_ioctl);
WRAPPED(timecorr_sys_map);
WRAPPED(timecorr_sys_perf_open);
WRAPPED(timecorr_sys_read);
WRAPPED(timecorr_sys_unmap);

struct machine machine;
struct truth truth;

static struct event {
	bool open, hardware;
	unsigned core;
	uint64_t count, enabled_ns, running_ns;
	struct perf_event_mmap_page *page;
} events[MOST_EVENTS];
static unsigned opened, current_core;
static uint64_t cpu_ns, counter;

void machine_start(const struct machine *recorded)
{
	machine = *recorded;
}

static bool runs(const struct event *event)
{
	return event->hardware && (event->open || event->page) && event->core == current_core &&
	       !machine.taken;
}

/* Returns whether any event ran. */
static bool pass(uint64_t ns, uint64_t instructions)
{
	bool ran = false;

	if (machine.stays_at_zero)
		instructions = 0;
	cpu_ns += ns;
	for (struct event *event = events; event < events + opened; event++) {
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

void machine_run(unsigned core, uint64_t instructions)
{
	current_core = core;
	if (!pass(instructions, instructions))
		truth.missed_ns += instructions;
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

	if (with_sign && previous > counter_mask() / 2)
		previous |= ~counter_mask();
	page->lock += 2;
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
	for (struct event *event = events; event < events + opened; event++)
		if (event->page && event->hardware)
			refresh(event, true);
}

static int find_core(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE;
	uint32_t type = generic ? (uint32_t)(attr->config >> 32) : attr->type;

	if (type == 0)
		return 0;
	if (generic ? machine.no_extended_types : attr->config != 0x08 && attr->config != 0x11)
		return -ENOENT;
	for (int core = 0; core < (int)COUNT_OF(machine.core_types); core++)
		if (machine.core_types[core] == type && type != machine.type_without_event)
			return core;
	return -ENOENT;
}

int __wrap_timecorr_sys_perf_open(struct perf_event_attr *attr)
{
	bool hardware = attr->type != PERF_TYPE_SOFTWARE;
	int core = hardware ? find_core(attr) : 0;

	pass(20 * MACHINE_CALL_NS, 0);
	if (machine.filter_error || machine.open_error)
		return machine.filter_error ? -machine.filter_error : -machine.open_error;
	if (hardware && machine.hardware_error)
		return -machine.hardware_error;
	if (hardware && machine.instructions_error && attr->config == PERF_COUNT_HW_INSTRUCTIONS)
		return -machine.instructions_error;
	if (core < 0)
		return core;
	CHECK(attr->exclude_kernel && opened < MOST_EVENTS, "event %u", opened);
	events[opened++] =
		(struct event){ .open = true, .hardware = hardware, .core = (unsigned)core };
	truth.descriptors++;
	if (hardware) {
		counter =
			counter_mask() / 2 + 2; /* the kernel starts it half a wrap from the top */
		pass(OPENING_INSTRUCTIONS, OPENING_INSTRUCTIONS);
	}
	return FIRST_FD + (int)opened - 1;
}

static struct event *event_of(int fd)
{
	CHECK(fd >= FIRST_FD && events[fd - FIRST_FD].open, "descriptor %d is not open", fd);
	pass(MACHINE_CALL_NS, 0);
	return &events[fd - FIRST_FD];
}

long __wrap_timecorr_sys_read(int fd, void *buffer, size_t size)
{
	const struct event *event = event_of(fd);
	uint64_t values[] = { event->count, event->enabled_ns, event->running_ns };

	CHECK(size == sizeof(values), "a read of %zu bytes", size);
	truth.reads++;
	if (machine.empty_reads > 0) {
		machine.empty_reads--;
		return 0;
	}
	memcpy(buffer, values, size);
	return (long)size;
}

int __wrap_timecorr_sys_ioctl(int fd, unsigned long request, void *argument)
{
	CHECK(request == PERF_EVENT_IOC_ID, "ioctl %lx", request);
	*(uint64_t *)argument = (uint64_t)(event_of(fd) - events) + 1;
	return 0;
}

void __wrap_timecorr_sys_close(int fd)
{
	event_of(fd)->open = false;
	truth.descriptors--;
}

static void write_sample(struct perf_event_mmap_page *page)
{
	struct {
		struct perf_event_header header;
		uint64_t abi, first_register;
	} sample = { { PERF_RECORD_SAMPLE, 0, sizeof(sample) }, machine.sample_abi, 0 };

	memcpy((char *)page + getpagesize(), &sample, sizeof(sample));
	page->data_head = sizeof(sample);
}

int __wrap_timecorr_sys_map(void **address, size_t size, int protection, int flags, int fd)
{
	struct event *event;

	if (fd < 0)
		return __real_timecorr_sys_map(address, size, protection, flags, fd);
	event = event_of(fd);
	if (machine.map_error)
		return -machine.map_error;
	event->page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	CHECK(event->page != MAP_FAILED, "mmap: %s", strerror(errno));
	event->page->cap_bit0_is_deprecated = 1;
	event->page->cap_user_time_zero = machine.publishes_time;
	event->page->time_mult = 1;
	if (event->hardware)
		refresh(event, false);
	if (machine.sample_abi && size > (size_t)getpagesize())
		write_sample(event->page);
	truth.pages++;
	*address = event->page;
	return 0;
}

void __wrap_timecorr_sys_unmap(void *address, size_t size)
{
	for (struct event *event = events; event < events + opened; event++)
		if (event->page == address) {
			event->page = NULL;
			truth.pages--;
		}
	__real_timecorr_sys_unmap(address, size);
}

uint64_t __wrap_timecorr_clock_ns(clockid_t clock)
{
	if (clock != CLOCK_THREAD_CPUTIME_ID)
		return __real_timecorr_clock_ns(clock);
	pass(MACHINE_CALL_NS + machine.ns_per_clock_read, 0);
	return cpu_ns;
}

long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	if (number == SYS_perf_event_open)
		return machine.filter_error ? -machine.filter_error : -EINVAL;
	if (number == SYS_prctl && a == PR_GET_SECCOMP)
		return machine.seccomp ? 2 : 0;
	/* A user-mode emulator under this test would not wipe the page either. */
	if (number == SYS_madvise && c == -1 && machine.uname)
		return machine.takes_any_advice ? 0 : -EINVAL;
	if (number == SYS_uname && machine.uname) {
		struct utsname *names = (struct utsname *)a;

		(void)snprintf(names->machine, sizeof(names->machine), "%s", machine.uname);
		return 0;
	}
	return __real_timecorr_sys_call(number, a, b, c, d, e);
}

/* What follows `prefix` in the machine's file `i`, or NULL. */
static const char *after(size_t i, const char *prefix)
{
	const char *file = machine.files[i];

	return file && strncmp(file, prefix, strlen(prefix)) == 0 ? file + strlen(prefix) : NULL;
}

long __wrap_timecorr_file_read(const char *path, char *text, size_t size)
{
	if (machine.file_error)
		return -machine.file_error;
	for (size_t i = 0; i < COUNT_OF(machine.files); i++) {
		const char *rest = after(i, path);

		if (rest && *rest == '!')
			return -EACCES;
		if (rest && *rest == '=') {
			(void)snprintf(text, size, "%s\n", rest + 1);
			return (long)strlen(text);
		}
	}
	return -ENOENT;
}

/* A directory's files must stand together in the list. */
int __wrap_timecorr_directory_each(const char *path, int (*visit)(const char *name, void *context),
				   void *context)
{
	char name[128] = "";
	int result = 0;

	if (machine.file_error)
		return -machine.file_error;
	for (size_t i = 0; i < COUNT_OF(machine.files) && result == 0; i++) {
		const char *rest = after(i, path);
		size_t length = rest && *rest == '/' ? strcspn(++rest, "/=!") : 0;

		if (length == 0 || (length == strlen(name) && strncmp(name, rest, length) == 0))
			continue;
		(void)snprintf(name, sizeof(name), "%.*s", (int)length, rest);
		result = visit(name, context);
	}
	return name[0] ? result : -ENOENT;
}

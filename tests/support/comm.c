#include "comm.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test.h"

/*
 * No test half fills this. That would wake readers, by an interrupt that a lone CPU of QEMU's
 * vexpress boards never gets, and the kernel would spin when the event closes.
 */
#define DATA_PAGES 16

static int open_event(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.comm = 1,
		.sample_id_all = 1,
	};

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

bool perf_allowed(void)
{
	int fd = ON_LINUX ? open_event() : -1;

	return fd >= 0 && close(fd) == 0;
}

void need_perf(void)
{
	if (!perf_allowed())
		skip_for_want_of("perf", ON_LINUX ? strerror(errno) : "this back end has none");
}

struct perf_event_mmap_page *comm_map(size_t data_pages)
{
	int fd = open_event();
	void *page;

	CHECK(fd >= 0, "perf_event_open: %s", strerror(errno));
	page = mmap(NULL, (1 + data_pages) * (size_t)getpagesize(), PROT_READ | PROT_WRITE,
		    MAP_SHARED, fd, 0);
	CHECK(page != MAP_FAILED, "mmap: %s", strerror(errno));
	close(fd);
	return page;
}

void comm_unmap(struct perf_event_mmap_page *page)
{
	munmap(page, (size_t)(page->data_offset + page->data_size));
}

struct perf_event_mmap_page *comm_open(void)
{
	need_perf();
	return comm_map(DATA_PAGES);
}

/* With a name under 8 bytes a record is 32, and so never wraps. */
void comm_write(void)
{
	CHECK(prctl(PR_SET_NAME, "stamp", 0, 0, 0) == 0, "prctl: %s", strerror(errno));
}

uint64_t comm_take(struct perf_event_mmap_page *page)
{
	struct {
		struct perf_event_header header;
		uint64_t ids, name, time;
	} record;

	CHECK(*(volatile __u64 *)&page->data_head > page->data_tail, "no record");
	memcpy(&record, (char *)page + page->data_offset + page->data_tail % page->data_size,
	       sizeof(record));
	CHECK(record.header.type == PERF_RECORD_COMM && record.header.size == sizeof(record),
	      "a record of type %u", record.header.type);
	page->data_tail += sizeof(record);
	return record.time;
}

#include "jitdump.h"

#include <err.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <timecorr.h>

#include "util.h"

#define MAGIC 0x4a695444
#define FLAG_ARCH_TIMESTAMP 1
#define RECORD_CODE_LOAD 0

struct file_header {
	uint32_t magic, version, size, machine, padding, pid;
	uint64_t stamp, flags;
};

/* The name with its NUL follows, and then the code. */
struct code_load {
	uint32_t type, size;
	uint64_t stamp;
	uint32_t pid, tid;
	uint64_t mapped_at, code_address, code_size, index;
};

static FILE *out;
static char path[32];
static bool use_ticks;

/*
 * perf converts ticks only with the kernel's own fields. TIMECORR_ESTIMATED is a success too, but
 * it means that perf has no such fields, or that ticks are not the counter.
 */
bool jitdump_can_use_ticks(void)
{
	struct timecorr_tsc_conv conv;

	return timecorr_tsc_conv_read(&conv, NULL) == 0;
}

static uint64_t stamp(void)
{
	return use_ticks ? timecorr_ticks_ordered() : timecorr_now(TIMECORR_MONOTONIC);
}

void jitdump_open(uint32_t machine)
{
	struct file_header header = { MAGIC, 1, sizeof(header), machine,
				      .pid = (uint32_t)getpid() };

	use_ticks = jitdump_can_use_ticks();
	header.flags = use_ticks ? FLAG_ARCH_TIMESTAMP : 0;
	header.stamp = stamp();
	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	out = fopen(path, "w+be");
	if (!out)
		err(1, "cannot write %s", path);
	fwrite(&header, sizeof(header), 1, out);

	/* perf learns of the file from the record of this executable mapping. */
	if (mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out), 0) == MAP_FAILED)
		err(1, "cannot map %s as code (is this file system mounted noexec?)", path);
	printf("Writing %s with %s stamps\n", path, use_ticks ? "tick" : "CLOCK_MONOTONIC");
}

void jitdump_add(const char *name, const void *code, size_t size)
{
	static uint64_t index;
	size_t name_size = strlen(name) + 1;
	struct code_load record = {
		.type = RECORD_CODE_LOAD,
		.size = (uint32_t)(sizeof(record) + name_size + size),
		.stamp = stamp(),
		.pid = (uint32_t)getpid(),
		.tid = (uint32_t)gettid(),
		.mapped_at = (uintptr_t)code,
		.code_address = (uintptr_t)code,
		.code_size = size,
		.index = index++,
	};

	fwrite(&record, sizeof(record), 1, out);
	fwrite(name, 1, name_size, out);
	fwrite(code, 1, size, out);
}

void jitdump_close(void)
{
	close_output(out, path);
}

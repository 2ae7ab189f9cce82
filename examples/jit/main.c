/*
 * A toy JIT for `perf inject --jit`. Like a full code cache it puts each function where the last
 * one was, so only the jitdump's stamps can tell perf which of them a sample hit.
 */
#include <err.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>

#include "jitdump.h"
#include "targets.h"
#include "util.h"

#define CACHE_BYTES 4096
#define TURNS 100000000

struct function {
	const char *name;
	size_t nops;
	uint32_t turns;
};

static const struct function functions[] = {
	{ "short_loop", 0, TURNS },
	{ "medium_loop", 4, 2 * TURNS },
	{ "long_loop", 8, 3 * TURNS },
};

static const struct target *find_target(void)
{
	extern const ElfW(Ehdr) own_header __asm__("__ehdr_start");

	for (size_t i = 0; i < sizeof(targets) / sizeof(*targets); i++)
		if (targets[i].machine == own_header.e_machine)
			return &targets[i];
	errx(1, "this example has no code for ELF machine %d", own_header.e_machine);
}

static void protect(char *cache, int protection)
{
	if (mprotect(cache, CACHE_BYTES, protection) != 0)
		err(1, "cannot protect the code cache");
}

static size_t compile(char *cache, const struct target *target, const struct function *function)
{
	char *end = cache;

	protect(cache, PROT_READ | PROT_WRITE);
	for (size_t i = 0; i < function->nops; i++)
		end = mempcpy(end, target->nop, NOP_BYTES);
	end = mempcpy(end, target->loop, LOOP_BYTES);
	protect(cache, PROT_READ | PROT_EXEC);
	__builtin___clear_cache(cache, end);
	return (size_t)(end - cache);
}

int main(int argc, char **argv)
{
	const struct target *target = find_target();
	void (*run)(uint32_t turns);
	char *cache;

	if (argc == 2 && strcmp(argv[1], "--perf-options") == 0) {
		puts(jitdump_can_use_ticks() ? "" : "-k mono");
		return 0;
	}
	if (argc != 1)
		errx(2, "usage: jit [--perf-options]");

	cache = mmap(NULL, CACHE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (cache == MAP_FAILED)
		err(1, "cannot map the code cache");
	memcpy(&run, &cache, sizeof(run));
	jitdump_open(target->machine);
	for (size_t i = 0; i < sizeof(functions) / sizeof(*functions); i++) {
		jitdump_add(functions[i].name, cache, compile(cache, target, &functions[i]));
		run(functions[i].turns);
	}
	jitdump_close();
	return 0;
}

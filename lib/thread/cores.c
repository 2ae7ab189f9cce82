#include "thread/thread.h"

#include <errno.h>
#include <string.h>

#include "os/linux/file.h"

#define TEXT_SIZE 64
#define CPU_LISTS "/sys/devices/system/cpu/"

struct core_list {
	struct cores *cores;
	char cpus[TEXT_SIZE]; /* of the last core type that was found */
};

bool timecorr_pmu_path(char path[PMU_PATH_SIZE], const char *pmu, const char *file)
{
	if (sizeof(PMU_DIRECTORY "//") + strlen(pmu) + strlen(file) > PMU_PATH_SIZE)
		return false;
	stpcpy(stpcpy(stpcpy(stpcpy(path, PMU_DIRECTORY "/"), pmu), "/"), file);
	return true;
}

static int read_attribute(const char *pmu, const char *file, char text[TEXT_SIZE])
{
	char path[PMU_PATH_SIZE];

	if (!timecorr_pmu_path(path, pmu, file))
		return -ENOENT;
	return (int)timecorr_file_read(path, text, TEXT_SIZE);
}

/*
 * CPUs may come online and a thread's affinity may change, so the one PMU must serve every possible
 * CPU. Intel's hybrids list only those online, and their core types share the instruction counter.
 * The kernel writes a set of CPUs in only one way. A list that was cut short lacks its newline.
 */
static int check_coverage(struct cores *cores, const char *cpus)
{
	char all[TEXT_SIZE];
	long result = timecorr_file_read(cores->offline ? CPU_LISTS "online" : CPU_LISTS "possible",
					 all, sizeof(all));

	cores->uneven = result < 0 || strcmp(cpus, all) != 0 || !strchr(all, '\n');
	return is_shortage(result) ? (int)result : 0;
}

/* A core PMU has a `cpus` file. The others have `cpumask`, or neither. */
static int add_if_core(const char *pmu, void *context)
{
	struct core_list *list = context;
	struct cores *cores = list->cores;
	char text[TEXT_SIZE];
	const char *at = text;
	int64_t type;
	int result = read_attribute(pmu, "cpus", text);

	if (result == -ENOENT || cores->count == MOST_CORE_TYPES)
		return 0;
	/* x86 answers ENOMEM to an event for a PMU with no CPU. */
	if (result >= 0 && strspn(text, "\n") == (size_t)result) {
		cores->offline = true;
		return 0;
	}
	if (result >= 0) {
		memcpy(list->cpus, text, (size_t)result + 1);
		result = read_attribute(pmu, "type", text);
	}
	if (result < 0)
		return result;
	if (!timecorr_text_number(&at, &type))
		return -EBADMSG;
	result = read_attribute(pmu, "events/inst_retired", text);
	cores->each[cores->count++] = (struct core){ (uint32_t)type, result > 0 };
	return result > 0 || result == -ENOENT ? 0 : result;
}

int timecorr_cores_find(struct cores *cores)
{
	struct core_list list = { .cores = cores };
	int result;

	*cores = (struct cores){ 0 };
	result = timecorr_directory_each(PMU_DIRECTORY, add_if_core, &list);
	if (result == 0 && cores->count == 1)
		result = check_coverage(cores, list.cpus);
	cores->known = result == 0;
	return is_shortage(result) ? result : 0;
}

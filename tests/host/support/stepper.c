#include "stepper.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "clock/clock.h"
#include "os/linux/sys.h"

#define PAGE 4096
#define TRAP_FLAG 0x100
#define RDTSC "\x0f\x31"
#define TICKS_PER_NS 2
/* Slow enough for a calibration of few instructions. */
#define NS_PER_READ 500
#define CLOCKSOURCE_FD INT32_MAX
#define WALL_OFFSET_NS (1800000000 * SECOND)

extern char __data_start[], _end[];

/* Thread-local, to be outside the data that is watched. */
static _Thread_local uint64_t raw_ns = 1000 * SECOND, slowed_at_ns, lost_ns, tenths_slow;
static _Thread_local struct walk *volatile walk;
static _Thread_local volatile bool watching;

/* Read with every clock, to make a boundary there. */
static volatile int clock_access;

void machine_wait(uint64_t ns)
{
	raw_ns += ns;
}

static void change_rate(uint64_t tenths)
{
	lost_ns = raw_ns - machine_monotonic();
	slowed_at_ns = raw_ns;
	tenths_slow = tenths;
}

void machine_slow_down(void)
{
	change_rate(tenths_slow + 1);
}

void machine_speed_up(void)
{
	change_rate(tenths_slow - 1);
}

uint64_t machine_monotonic(void)
{
	return raw_ns - lost_ns - (raw_ns - slowed_at_ns) * tenths_slow / 10;
}

static void read_takes(uint64_t ns)
{
	(void)clock_access;
	atomic_signal_fence(memory_order_seq_cst);
	raw_ns += ns;
}

__typeof__(timecorr_arch_read) __wrap_timecorr_arch_read;
__typeof__(timecorr_clock_ns) __wrap_timecorr_clock_ns, __wrap_timecorr_clock_again_ns;
__typeof__(timecorr_sys_call) __real_timecorr_sys_call, __wrap_timecorr_sys_call;

uint64_t __wrap_timecorr_arch_read(void)
{
	read_takes(1);
	return raw_ns * TICKS_PER_NS;
}

uint64_t __wrap_timecorr_clock_ns(clockid_t clock)
{
	bool wall = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;

	read_takes(NS_PER_READ);
	if (clock == CLOCK_MONOTONIC_RAW)
		return raw_ns;
	if (clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_REALTIME_COARSE)
		return machine_monotonic() / MS * MS + (wall ? WALL_OFFSET_NS : 0);
	return machine_monotonic() + (wall ? WALL_OFFSET_NS : 0);
}

uint64_t __wrap_timecorr_clock_again_ns(clockid_t clock)
{
	return __wrap_timecorr_clock_ns(clock);
}

/* The library must not learn that the counter traps, and must find that it drives the clocks. */
long __wrap_timecorr_sys_call(long number, long a, long b, long c, long d, long e)
{
	static const char current[] = "tsc\n";

	if (number == SYS_prctl && a == PR_GET_TSC)
		return 0;
	if (number == SYS_openat && strstr((const char *)b, "current_clocksource"))
		return CLOCKSOURCE_FD;
	if (number == SYS_read && a == CLOCKSOURCE_FD)
		return stpcpy((char *)b, current) - (char *)b;
	return __real_timecorr_sys_call(number, a, b, c, d, e);
}

static void watch(bool on)
{
	uintptr_t start = (uintptr_t)__data_start / PAGE * PAGE;

	watching = on;
	mprotect((void *)start, (uintptr_t)_end - start, on ? PROT_NONE : PROT_READ | PROT_WRITE);
}

/* True if the walk goes on. */
static bool stop_at(const ucontext_t *context)
{
	struct walk *mine = walk;
	bool blocked = sigismember(&context->uc_sigmask, SIGPROF);
	int saved = errno;

	watch(false);
	mine->boundary.address = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
	mine->boundary.signals_blocked = blocked && mine->was_blocked;
	mine->was_blocked = blocked;
	mine->visit(&mine->boundary);
	walk = mine;
	errno = saved;
	return !mine->branched;
}

/* A watched access is let through for one instruction, by the trap flag. */
static void on_fault(int number, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	bool is_rdtsc = memcmp((const void *)registers[REG_RIP], RDTSC, strlen(RDTSC)) == 0;
	bool goes_on;

	if (!is_rdtsc && !(watching && info->si_code == SEGV_ACCERR)) {
		signal(number, SIG_DFL);
		return;
	}
	goes_on = watching && stop_at(context);
	if (is_rdtsc) {
		uint64_t ticks = __wrap_timecorr_arch_read();

		registers[REG_RAX] = (greg_t)(ticks & UINT32_MAX);
		registers[REG_RDX] = (greg_t)(ticks >> 32);
		registers[REG_RIP] += (greg_t)strlen(RDTSC);
		if (goes_on)
			watch(true);
	} else if (goes_on) {
		registers[REG_EFL] |= TRAP_FLAG;
	}
}

static void on_trap(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),
		    void *context)
{
	((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	watch(true);
}

void machine_start(void)
{
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_NODEFER };

	sigaction(SIGSEGV, &action, NULL);
	action.sa_sigaction = on_trap;
	sigaction(SIGTRAP, &action, NULL);
	if (prctl(PR_SET_TSC, PR_TSC_SIGSEGV) != 0)
		skip_for_want_of("pr-set-tsc", strerror(errno));
}

void start_walk(struct walk *next, void (*visit)(const struct boundary *boundary))
{
	*next = (struct walk){ .visit = visit, .outer = walk };
	walk = next;
	watch(true);
}

void end_walk(const struct walk *ended)
{
	watch(false);
	walk = ended->outer;
}

bool branch(bool as_child)
{
	struct unshared page = timecorr_unshared;
	sigset_t none;
	int status = 0;
	pid_t copy = raw_clone();

	CHECK(copy >= 0, "%s", strerror(errno));
	if (copy == 0) {
		if (!as_child)
			timecorr_unshared = page;
		walk->branched = true;
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		alarm(HANG_SECONDS / 4);
		return true;
	}
	CHECK(waitpid(copy, &status, 0) == copy && status == 0,
	      "status %#x from the boundary at timecorr_now%+td", (unsigned)status,
	      (ptrdiff_t)(walk->boundary.address - (uintptr_t)(timecorr_now)));
	return false;
}

/*
 * An answer does not name its request, so only their order pairs them. A request is therefore never
 * repeated, and the next one waits for its answer, however late that is.
 */
#include "peers.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/cli.h"
#include "common/place.h"
#include "stamp/digits.h"
#include "timeline/names.h"

/* The library adds no more clocks. */
#define PEER_LIMIT 16
/* A daemon may steer a peer's clock. */
#define BAND_PPB 1000000
/* An answer is followed by this much silence, in which a stamp too many would show. */
#define PAUSE_NS 50000000
/* The first and the last sample are awaited for this long, and a slower answer gets a warning. */
#define PATIENCE_S 2
#define PATIENCE_NS ((uint64_t)PATIENCE_S * NS_PER_S)
/* The library needs this many samples to learn a clock's step. */
#define LEAST_SAMPLES 3
/* A peer that prints this much between two samples is ended. */
#define FLOOD_SIZE (64 << 10)
/* The band and the doubt in the nominal rate come to less than this part of a duration. */
#define WITH_DRIFT(ns) ((ns) + (ns) / 256)
#define NS_PER_MS 1000000

/*
 * A subshell waits for the end of descriptor 3, which only `record` can write to, and then kills
 * each process group of the session, its own last. So a peer ends even if `record` is killed.
 */
static const char watched_command[] =
	"trap '' HUP INT TERM\n"
	"(exec >&- 2>&-; read -r line <&3\n"
	"for stat in /proc/[1-9]*/stat; do\n"
	"	read -r line <$stat && set -- ${line##*) } &&\n"
	"		[ $4 = $$ ] && [ $3 != $$ ] && kill -s KILL -- -$3\n"
	"done\n"
	"kill -s KILL 0) &\n"
	"trap - HUP INT TERM\n"
	"exec /bin/sh -c \"$1\" sh 3<&-";

/* A stamp as a bare number, and the times between which the peer read it. */
struct answer {
	double number;
	uint64_t asked_ns, heard_ns;
};

struct peer {
	struct timecorr_clock_spec spec;
	const char *command;
	enum timecorr_clock clock;
	pid_t group; /* 0 unless it runs */
	int requests, answers, lifeline;
	enum unit unit; /* of its numbers, once it is past the trial */

	bool is_asked;
	bool is_in_step;    /* it has given one stamp for its last request, and no more */
	bool is_past_trial; /* it has done so twice in a row, which gives a sample */
	bool has_warned, has_recovered; /* the second: it has given a sample since */
	uint64_t asked_ticks;
	uint64_t since_ns; /* of the open request, or else of the last stamp */
	uint64_t last_value;
	struct answer trial; /* the last answer */
	/* The ticks around that value, until the pause after it has passed. Otherwise 0. */
	uint64_t before_ticks, after_ticks;
	uint64_t samples;
	size_t printed; /* since the last sample */
	size_t length;
	char line[QUOTED_SIZE]; /* what fills it is too long for a stamp */
};

static struct peer peers[PEER_LIMIT];
static size_t peer_count;
static uint64_t started_ns;

#define WARN_ONCE(peer, ...)                                                                       \
	do {                                                                                       \
		if (!(peer)->has_warned)                                                           \
			warn_at((struct place){ .name = (peer)->spec.name }, __VA_ARGS__);         \
		(peer)->has_recovered &= (peer)->has_warned;                                       \
		(peer)->has_warned = true;                                                         \
	} while (0)

void peers_add(const char *option)
{
	const char *equals = strchr(option, '=');
	struct peer peer = { .spec = { .hz = NS_PER_S, .band_ppb = BAND_PPB } };
	const char *name = peer.spec.name;

	if (!equals || !equals[1])
		usage_error("--clock takes NAME=COMMAND, not '%s'", option);
	if (peer_count == PEER_LIMIT)
		usage_error("--clock can be given at most %d times", PEER_LIMIT);
	/* A name that is too long stays empty, which the library refuses. */
	if ((size_t)(equals - option) < sizeof(peer.spec.name))
		memcpy(peer.spec.name, option, (size_t)(equals - option));
	if (names_local(name) || clock_by_name(name, &peer.clock) ||
	    timecorr_clock_find(timecorr_timeline_self(), name, &peer.clock) == 0)
		usage_error("--clock: another clock is called '%s'", name);

	int status = timecorr_clock_add(&peer.spec, &peer.clock);

	if (status < 0)
		usage_error("--clock '%s': %s", option,
			    status == -EINVAL ? "NAME is 1 to 31 letters, digits, '_', '.' or '-'"
					      : strerror(-status));
	peer.command = equals + 1;
	peers[peer_count++] = peer;
}

static void close_pipes(const struct peer *peer)
{
	close(peer->requests);
	close(peer->answers);
	close(peer->lifeline);
}

/* Returns 0 or an errno. A session of its own keeps ^C and the terminal's input from a peer. */
static int start(struct peer *peer, const sigset_t *mask)
{
	const char *const arguments[] = { "sh", "-c", watched_command, "sh", peer->command, NULL };
	int requests[2], answers[2], lifeline[2];
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;

	if (pipe2(requests, O_CLOEXEC) < 0 || pipe2(answers, O_CLOEXEC) < 0 ||
	    pipe2(lifeline, O_CLOEXEC) < 0)
		return errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, requests[0], STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, answers[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, lifeline[0], 3);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, mask);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

	int error = posix_spawn(&peer->group, "/bin/sh", &actions, &attributes,
				(char *const *)arguments, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	close(requests[0]);
	close(answers[1]);
	close(lifeline[0]);
	peer->requests = requests[1];
	peer->answers = answers[0];
	peer->lifeline = lifeline[1];
	if (error)
		close_pipes(peer);
	return error;
}

void peers_start(const sigset_t *mask)
{
	started_ns = timecorr_now(TIMECORR_MONOTONIC);
	for (struct peer *peer = peers; peer < peers + peer_count; peer++) {
		int error = start(peer, mask);

		if (error) {
			WARN_ONCE(peer, "cannot start the clock's command: %s", strerror(error));
			peer->group = 0;
		}
	}
}

static void add_sample(struct peer *peer)
{
	if (peer->after_ticks && timecorr_clock_sample(peer->clock, peer->before_ticks,
						       peer->last_value, peer->after_ticks) > 0)
		WARN_ONCE(peer,
			  "the clock jumps at %" PRIu64 " ns, so results near it are estimates",
			  peer->last_value);
	peer->after_ticks = 0;
}

/* A program such as `timeout` leaves the process group, and no call signals a whole session. */
static void kill_session(pid_t session)
{
	glob_t found;

	kill(-session, SIGKILL);
	if (glob("/proc/[1-9]*", GLOB_NOSORT, NULL, &found) != 0)
		return;
	for (size_t i = 0; i < found.gl_pathc; i++) {
		pid_t pid = (pid_t)strtol(found.gl_pathv[i] + strlen("/proc/"), NULL, 10);
		pid_t group = getpgid(pid);

		/* A signal to the group also reaches a child that was forked since the listing. */
		if (group > 1 && getsid(pid) == session)
			kill(-group, SIGKILL);
	}
	globfree(&found);
}

/* Nothing waits for a peer, so that its number cannot pass to another process before this. */
static void end(struct peer *peer)
{
	add_sample(peer);
	kill_session(peer->group);
	close_pipes(peer);
	peer->group = 0;
	peer->is_asked = false;
}

/* The write cannot block, since the peer has read every earlier request. */
static void ask(struct peer *peer)
{
	add_sample(peer);
	peer->since_ns = timecorr_now(TIMECORR_MONOTONIC);
	peer->is_asked = true;
	peer->asked_ticks = timecorr_ticks_ordered();
	write_all(peer->requests, "\n", 1);
}

/* A coarse stamp was cut off or rounded, so the clock showed it up to a digit's worth earlier. */
static void hold_sample(struct peer *peer, const struct stamp *stamp, uint64_t ticks)
{
	uint64_t digit_ns =
		stamp->decimals < stamp->unit ? powers_of_ten[stamp->unit - stamp->decimals] : 1;
	uint64_t digit = timecorr_ns_to_ticks(WITH_DRIFT(digit_ns));

	peer->before_ticks = peer->asked_ticks > digit ? peer->asked_ticks - digit : 0;
	peer->after_ticks = ticks + digit / 2;
	peer->last_value = stamp->value;
	peer->is_past_trial = peer->has_recovered = true;
	peer->samples++;
	peer->printed = 0;
}

/*
 * Counts the units in which the clock kept pace with ours since the trial, and gives the last. The
 * clock may move in coarse steps, so half or twice the pace will do.
 */
static unsigned count_units(const struct answer *trial, const struct answer *answer, double digit,
			    enum unit *found)
{
	double gain = answer->number - trial->number;
	unsigned count = 0;

	for (enum unit unit = UNIT_NS; unit <= UNIT_S; unit++) {
		double size = powers_of_ten[unit];

		if (unit_names[unit] &&
		    (gain + digit) * size * 2 >= (double)(answer->asked_ns - trial->heard_ns) &&
		    (gain - digit) * size / 2 <= (double)(answer->heard_ns - trial->asked_ns)) {
			*found = unit;
			count++;
		}
	}
	return count;
}

static bool parse_in(enum unit unit, struct slice text, struct stamp *stamp)
{
	const struct stamp_rules rules = { TIMECORR_REALTIME, unit, unit, 0, 0 };

	return stamp_parse(text, &rules, stamp).form == STAMP_VALID;
}

/*
 * The first answer is only a trial, since it may be a number in a banner, or left on the line by an
 * earlier recording. Then either a stamp too many follows, or one that fits it in no unit.
 */
static void take_stamp(struct peer *peer, struct stamp *stamp, uint64_t ticks)
{
	const struct answer answer = { (double)stamp->value / powers_of_ten[stamp->unit],
				       peer->since_ns, timecorr_now(TIMECORR_MONOTONIC) };
	double digit = 1.0 / powers_of_ten[stamp->decimals < UNIT_S ? stamp->decimals : UNIT_S];
	bool is_tried =
		peer->is_in_step && !peer->is_past_trial && answer.number != peer->trial.number;
	unsigned units = is_tried ? count_units(&peer->trial, &answer, digit, &peer->unit) : 0;
	int unread = 0;

	ioctl(peer->requests, FIONREAD, &unread);
	if (!peer->is_asked || unread || (is_tried && !units)) {
		WARN_ONCE(peer,
			  "the clock's command printed a stamp unasked, at or before %s; it "
			  "must print one for each line that it reads",
			  QUOTED(stamp->text));
		/* Either of the last two stamps may be the stray one. */
		peer->after_ticks = 0;
		peer->is_in_step = false;
		if (peer->is_past_trial)
			end(peer);
		return;
	}
	if ((peer->is_past_trial || units == 1) && parse_in(peer->unit, stamp->text, stamp))
		hold_sample(peer, stamp, ticks);
	peer->trial = answer;
	peer->is_in_step = true;
	peer->is_asked = false;
	peer->since_ns = answer.heard_ns;
}

static void take_line(struct peer *peer, uint64_t ticks)
{
	const struct slice text = trim((struct slice){ peer->line, peer->line + peer->length });
	enum unit unit = UNIT_NS;
	struct stamp stamp;

	/* An echo of the request is blank, and so is what lies between CR and LF. */
	if (!slice_length(text))
		return;
	/* The finest unit that keeps every decimal holds the largest numbers. */
	while (unit <= UNIT_S &&
	       (!parse_in(unit, text, &stamp) || (unit < stamp.decimals && unit < UNIT_S)))
		unit++;
	if (peer->length == sizeof(peer->line) || unit > UNIT_S)
		WARN_ONCE(
			peer,
			"the clock's command printed %s; such lines are left out, and it is asked "
			"again only once it has printed a stamp",
			QUOTED(text));
	else
		take_stamp(peer, &stamp, ticks);
}

static void hear(struct peer *peer)
{
	char bytes[BUFSIZ];
	ssize_t size = read(peer->answers, bytes, sizeof(bytes));
	uint64_t ticks = timecorr_ticks_ordered();

	if (size <= 0 || (peer->printed += (size_t)size) > FLOOD_SIZE) {
		/* A warning of something harmless must not hide the loss of the clock. */
		peer->has_warned &= !peer->has_recovered;
		WARN_ONCE(peer, "the clock's command has %s, and the recording goes on without it",
			  size <= 0 ? "ended" : "printed too much");
		end(peer);
	}
	for (ssize_t i = 0; i < size && peer->group; i++) {
		if (bytes[i] == '\n' || bytes[i] == '\r') {
			take_line(peer, ticks);
			peer->length = 0;
		} else if (peer->length < sizeof(peer->line)) {
			peer->line[peer->length++] = bytes[i];
		}
	}
}

/* Waits for any output, and returns whether `fd` is ready. */
static bool hear_any(int fd, uint64_t timeout_ns)
{
	struct pollfd ready[PEER_LIMIT + 1] = { { .fd = fd, .events = POLLIN } };

	for (size_t i = 0; i < peer_count; i++)
		ready[i + 1] = (struct pollfd){ peers[i].group ? peers[i].answers : -1, POLLIN, 0 };
	poll(ready, peer_count + 1, (int)((timeout_ns + NS_PER_MS - 1) / NS_PER_MS));
	for (size_t i = 0; i < peer_count; i++)
		if (ready[i + 1].revents)
			hear(&peers[i]);
	return ready[0].revents;
}

bool peers_serve(int fd, int timeout_ms)
{
	uint64_t now_ns = timecorr_now(TIMECORR_MONOTONIC);
	const uint64_t end_ns = now_ns + (uint64_t)timeout_ms * NS_PER_MS;

	/* What was printed before a request must not pass for its answer. */
	if (hear_any(fd, 0))
		return true;
	for (struct peer *peer = peers; peer < peers + peer_count; peer++) {
		if (peer->group && !peer->is_asked && now_ns > peer->since_ns + PAUSE_NS)
			ask(peer);
		if (peer->is_asked && now_ns > peer->since_ns + PATIENCE_NS)
			WARN_ONCE(peer,
				  "the clock's command has not answered for %d s, and the "
				  "recording goes on meanwhile",
				  PATIENCE_S);
	}
	for (; now_ns < end_ns; now_ns = timecorr_now(TIMECORR_MONOTONIC))
		if (hear_any(fd, end_ns - now_ns))
			return true;
	return false;
}

bool peers_are_starting(void)
{
	for (const struct peer *peer = peers; peer < peers + peer_count; peer++)
		if (peer->group && !peer->is_past_trial)
			return timecorr_now(TIMECORR_MONOTONIC) < started_ns + PATIENCE_NS;
	return false;
}

void peers_finish(void)
{
	const uint64_t end_ns = timecorr_now(TIMECORR_MONOTONIC);

	hear_any(-1, 0);
	for (struct peer *peer = peers; peer < peers + peer_count; peer++)
		if (peer->group && peer->is_past_trial && !peer->is_asked)
			ask(peer);
	for (struct peer *peer = peers; peer < peers + peer_count; peer++) {
		while (peer->group && peer->is_past_trial) {
			/* The last answer, like any other, counts only after its pause. */
			uint64_t until_ns =
				peer->since_ns + (peer->is_asked ? PATIENCE_NS : PAUSE_NS);
			uint64_t now_ns = timecorr_now(TIMECORR_MONOTONIC);

			if (now_ns < until_ns)
				hear_any(-1, until_ns - now_ns);
			else if (!peer->is_asked &&
				 (peer->trial.asked_ns < end_ns || peer->samples < LEAST_SAMPLES) &&
				 now_ns < end_ns + PATIENCE_NS)
				ask(peer);
			else
				break;
		}
		if (!peer->is_past_trial)
			WARN_ONCE(peer, "the recording ended before the clock's first sample");
		if (peer->group)
			end(peer);
	}
}

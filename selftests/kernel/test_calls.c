// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random arguments to every call, from several threads at once, while an instance abuses its
 * memory. SEED picks another run, and ROUNDS or DURATION (in seconds) a longer one.
 *
 * No call may ever show the secret. A bystander has it, at an address that is mapped in every
 * victim too, and so has each victim once it has been resumed.
 */
#include <limits.h>
#include <sys/mount.h>

#include "base/clock.h"
#include "harness.h"

#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 3600

#define JAIL "/tmp/callers-jail"
#define PICK(array) ((array)[random() % ARRAY_SIZE(array)])

enum {
	CALLERS = 3,
	CALLS_PER_ROUND = 40, /* by each */
	ARENA_PAGES = 16,
	SCRATCH_BYTES = 4 * PAGE,
	SECRET_FD = 3,
};

/* No memory holds two copies in a row by chance. */
static volatile uint64_t secret = 0x5ec2e75ec2e75ec2;
static uint64_t vault[PAGE / 8] __attribute__((aligned(PAGE)));
static char *arena;

static struct frozen frozen;
static int stale = -1; /* the incident before, whose task may live on */
static pid_t victim, discharged, bystander, host, foreign_host;
static unsigned long calls, successes;

static void keep_secret(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(vault); i++)
		vault[i] = secret;
	dup2(memfd_create("secret", 0), SECRET_FD);
	write(SECRET_FD, vault, sizeof(vault));
}

static void check_no_secret(const void *bytes, ssize_t size)
{
	const char *at = bytes;
	uint64_t pair[2];

	for (; size >= (ssize_t)sizeof(pair); size--, at++) {
		if (*at != (char)secret)
			continue;
		memcpy(pair, at, sizeof(pair));
		MUST(pair[0] != secret || pair[1] != secret);
	}
}

/* Unlike the engine's, it has no seccomp filter. */
static pid_t host_start(void)
{
	pid_t pid = fork();

	if (!pid) {
		closefrom(0);
		prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
		ptrace(PTRACE_TRACEME, 0, 0, 0);
		_exit(raise(SIGSTOP));
	}
	MUST(WIFSTOPPED(victim_status(pid)));
	MUST(!ptrace(PTRACE_SETOPTIONS, pid, 0, PTRACE_O_EXITKILL));
	return pid;
}

static int stand_by(void)
{
	closefrom(SECRET_FD);
	keep_secret();
	board->values[0] = host_start();
	sigprocmask(SIG_BLOCK, &(sigset_t){ { SIGNAL_BIT(SIGUSR1) } }, NULL);
	board->ready = true;
	sigwaitinfo(&(sigset_t){ { SIGNAL_BIT(SIGUSR1) } }, NULL);
	for (size_t i = 0; i < ARRAY_SIZE(vault); i++)
		MUST(vault[i] == secret);
	return 0;
}

/* Each page is of a kind of its own, and some are past the end of their file. */
static void fill_arena(void)
{
	static const int kinds[] = { MAP_PRIVATE, MAP_SHARED, MAP_PRIVATE | MAP_ANONYMOUS,
				     MAP_SHARED | MAP_ANONYMOUS,
				     MAP_PRIVATE | MAP_ANONYMOUS | MAP_GROWSDOWN };
	int file = open("file", O_RDWR);

	for (char *page = arena; page < arena + ARENA_PAGES * PAGE; page += PAGE)
		if (random() % 8)
			(void)mmap(page, PAGE, random() % 8,
				   PICK(kinds) | MAP_FIXED | (random() % 2 ? MAP_POPULATE : 0),
				   file, random() % 3 * PAGE);
		else
			munmap(page, PAGE);
}

static int fault_in_jail(void)
{
	closefrom(0);
	MUST(!chroot(JAIL) && !chdir("/"));
	fill_arena();
	become_nobody();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (long i = random() % 3; i--;)
		thread_start(thread_churn, NULL);
	fault_once();
	keep_secret();
	return pause();
}

/* Mostly values that get past the first check. */
static uint64_t random_word(void)
{
	const uint64_t places[] = {
		0,
		(uintptr_t)vault,
		(uintptr_t)arena + random() % (ARENA_PAGES * PAGE),
		(uintptr_t)fault_once,
		regs_sp(&frozen.in->thread.regs),
		1ULL << 47,
		-PAGE,
	};

	switch (random() % 6) {
	case 0:
		return random() % 16;
	case 1:
		return (1ULL << random() % 64) - random() % 2;
	case 2:
		return (uint64_t)random() << 33 ^ random();
	case 3:
		return page_of(PICK(places)) + (random() % 5 - 2) * PAGE;
	default:
		return PICK(places);
	}
}

static uint64_t bad_buffer(void)
{
	const uint64_t bad[] = { 0, 16, -PAGE, 1ULL << 62, (uintptr_t)fault_once };

	return PICK(bad);
}

/* What the kernel writes must not land on this program's own data. @scratch ends at a guard. */
static uint64_t random_buffer(char *scratch)
{
	if (random() % 8)
		return (uintptr_t)scratch + (random() % 4 ? 0 : random() % SCRATCH_BYTES);
	return bad_buffer();
}

static uint64_t random_path(char *scratch)
{
	static const char *const names[] = { "",     ".",    "..",   "file", "fifo", "loop",
					     "proc", "self", "root", "fd",   "3",    "missing" };
	static const char *const own[] = { "mem", "fd/3", "root", "ns/mnt", "status", "map_files" };
	const pid_t pids[] = { victim, bystander, host };
	char *end = scratch;

	if (random() % 3 == 0)
		end += sprintf(end, "/proc/%d/%s", PICK(pids), PICK(own));
	else if (random() % 16 == 0)
		end = mempcpy(memset(scratch, 'x', PATH_MAX) + random() % 2 + PATH_MAX - 2, "x", 1);
	else
		for (long i = random() % 4; i >= 0; i--)
			end += sprintf(end, "%s%s", PICK(names), i ? "/" : "");
	*end = '\0';
	return random() % 8 ? (uintptr_t)scratch : random_buffer(scratch);
}

static void random_patch(struct reprieve_patch *patch, char *scratch)
{
	struct patch sound;

	rig_patch(frozen.in, &sound);
	*patch = (struct reprieve_patch){
		.blocked = random_word(),
		.loan_count = random() % 2 ? 0 : random() % (REPRIEVE_MAX_LOANS + 2),
		.write_count = random() % 2 ? random() % 2 : random() % (REPRIEVE_MAX_WRITES + 2),
		.bytes = random_buffer(scratch),
	};
	memcpy(&patch->regs, &sound.regs, ARCH_MODULE_REGS_SIZE);
	if (random() % 4 == 0)
		PICK(patch->regs.words) = random_word();
	for (int i = 0; i < REPRIEVE_MAX_LOANS; i++)
		patch->loans[i] = (struct reprieve_range){ random_word(),
							   random() % 4 ? PAGE : random_word() };
	for (int i = 0; i < REPRIEVE_MAX_WRITES; i++)
		patch->writes[i] =
			(struct reprieve_range){ random_word(),
						 random() % 8 ? random() % 9000 : random_word() };
}

union request {
	struct reprieve_arm arm;
	struct reprieve_list list;
	struct reprieve_open open;
	struct reprieve_patch patch;
};

static uint64_t random_argument(unsigned long command, union request *request, char *scratch)
{
	/* None is a tracee of the calling thread. */
	const pid_t strangers[] = { victim, discharged, bystander, foreign_host, host, getpid() };

	switch (command) {
	case REPRIEVE_ARM:
		request->arm = (struct reprieve_arm){ REPRIEVE_INTERFACE + (random() % 8 == 0),
						      random() % 24, random_word(), random_word() };
		break;
	case REPRIEVE_AREAS:
	case REPRIEVE_THREADS:
	case REPRIEVE_DESCRIPTORS:
		request->list = (struct reprieve_list){ random_buffer(scratch), random_word() };
		/* Not from @scratch, where a victim's pointers lie, which are valid here too. */
		return random() % 16 ? (uintptr_t)request : bad_buffer();
	case REPRIEVE_OPEN_PATH:
		request->open.path = random_path(scratch);
		request->open.flags = random_word() & (random() % 8 ? O_PATH | O_NOFOLLOW : -1);
		break;
	case REPRIEVE_RESUME:
		random_patch(&request->patch, scratch);
		break;
	case REPRIEVE_INSTANCE:
		return random() % 4 ? PICK(strangers) : random_word();
	default:
		return _IOC_DIR(command) & _IOC_READ ? random_buffer(scratch) : random_word();
	}
	return random() % 16 ? (uintptr_t)request : random_buffer(scratch);
}

static void inspect_and_close(int fd, char *scratch)
{
	check_no_secret(scratch, pread(fd, scratch, 64, 0));
	check_no_secret(scratch, pread(fd, scratch, 64, (uintptr_t)vault));
	close(fd);
}

static void random_call(char *scratch, bool may_end)
{
	static const unsigned long lasting[] = {
		REPRIEVE_ARM,	    REPRIEVE_NEXT,
		REPRIEVE_INFO,	    REPRIEVE_NAMES,
		REPRIEVE_STATUS,    REPRIEVE_AREAS,
		REPRIEVE_THREADS,   REPRIEVE_DESCRIPTORS,
		REPRIEVE_BORROW,    REPRIEVE_OPEN_CODE,
		REPRIEVE_OPEN_PATH, REPRIEVE_OPEN_PATH,
		REPRIEVE_INSTANCE,  _IO(REPRIEVE_IOCTL, 0xff),
	};
	static const unsigned long ending[] = { REPRIEVE_RESUME,   REPRIEVE_RESUME, REPRIEVE_RESUME,
						REPRIEVE_RESUME,   REPRIEVE_RESUME, REPRIEVE_RESUME,
						REPRIEVE_DEADLINE, REPRIEVE_DECLINE };
	unsigned long command = may_end && random() % 2 ? PICK(ending) : PICK(lasting);
	int fd = random() % 4 ? frozen.fd : random() % 2 ? stale : module_incident_fd(rig);
	union request request;
	long result = ioctl(fd, command, random_argument(command, &request, scratch));
	uint64_t to = random_buffer(scratch);

	MUST(result < 0 || command != REPRIEVE_INSTANCE);
	MUST(result < 0 || command != REPRIEVE_DEADLINE || !geteuid());
	MUST(result < 0 || fd != stale || command == REPRIEVE_INFO || command == REPRIEVE_NAMES ||
	     command == REPRIEVE_STATUS);
	if (result > 0 && (command == REPRIEVE_OPEN_PATH || !_IOC_SIZE(command)))
		inspect_and_close(result, scratch);
	__atomic_fetch_add(&calls, 1, __ATOMIC_RELAXED);
	__atomic_fetch_add(&successes, result >= 0, __ATOMIC_RELAXED);

	result = syscall(SYS_pread64, fd, to, random() % (2 * PAGE), random_word());
	MUST(result <= 0 || fd == frozen.fd);
	check_no_secret((void *)(uintptr_t)to, result); /* NOLINT(*-int-to-ptr) */
}

static void *call_at_random(void *is_root)
{
	char *scratch = map_anonymous(SCRATCH_BYTES + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE);

	MUST(!mprotect(scratch + SCRATCH_BYTES, PAGE, PROT_NONE));
	/* Not the C library's, which would change every thread. */
	MUST(is_root || !syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY));
	for (int i = 0; i < CALLS_PER_ROUND; i++)
		random_call(scratch, i > CALLS_PER_ROUND * 3 / 4);
	munmap(scratch, SCRATCH_BYTES + PAGE);
	return NULL;
}

/* Runs in an instance, on the module's mappings. */
static long abuse_arena(void)
{
	for (unsigned int i = 0, seed = getpid(); i < 24; i++) {
		char *at = arena + rand_r(&seed) % ARENA_PAGES * PAGE;
		size_t size = rand_r(&seed) % 3 * PAGE;
		int number = rand_r(&seed) % 26, call = rand_r(&seed) % 6;

		if (call == 0)
			mprotect(at, size, number % 8);
		else if (call == 1)
			(void)!mremap(at, size, number % 3 * PAGE, number % 8,
				      arena + number % 8 * PAGE);
		else if (call == 2)
			mlock2(at, size, number % 2);
		else if (call == 3)
			syscall(SYS_getcpu, at, NULL, NULL);
		else
			madvise(at, size, number);
	}
	return vault[0];
}

/* Returns false if it has ended instead of stopping. It is left to be waited for. */
static bool host_runs(void)
{
	siginfo_t info;

	return !ptrace(PTRACE_CONT, host, 0, 0) &&
	       !waitid(P_PID, host, &info, WEXITED | WSTOPPED | WNOWAIT) &&
	       info.si_code == CLD_TRAPPED;
}

/* It is killed when the incident ends, and any step may fail. */
static void try_instances(void)
{
	struct regs regs = frozen.in->thread.regs, after;

	prepare_call(&regs, abuse_arena);
	for (int i = 0; i < 2; i++) {
		if (ioctl(frozen.fd, REPRIEVE_INSTANCE, host) || !host_runs() ||
		    tracee_set_regs(host, &regs) || !host_runs() || tracee_get_regs(host, &after))
			return;
		MUST(regs_result(&after) != secret);
	}
}

static void play_round(void)
{
	pthread_t callers[CALLERS];

	MUST(!module_set_default_deadline(rig, PATIENCE_MS));
	victim = victim_start(fault_in_jail);
	frozen.fd = rig_incident_of(victim);
	MUST(!module_incident_open(dup(frozen.fd), &frozen.in));
	host = host_start();
	for (long i = 0; i < CALLERS; i++)
		callers[i] = thread_start(call_at_random, i ? &callers : NULL);
	try_instances();
	for (int i = 0; i < CALLERS; i++)
		pthread_join(callers[i], NULL);
	module_incident_close(frozen.in);
	kill_and_reap(host);
	kill_and_reap(discharged);
	close(stale);
	discharged = victim;
	stale = frozen.fd;
}

static void build_jail(void)
{
	MUST(!mkdir(JAIL, 0755) && !mount("jail", JAIL, "tmpfs", 0, "mode=755") && !chdir(JAIL));
	MUST(!mkdir("proc", 0555) && !mount("proc", "proc", "proc", 0, NULL));
	MUST(!mkfifo("fifo", 0666) && !symlink("loop", "loop"));
	write_file("file", "text");
	MUST(!truncate("file", 2 * PAGE));
}

TEST(random_calls_harm_nothing_and_reach_no_other_task)
{
	uint64_t end_ms = clock_ms() + 1000 * setting("DURATION", 0);
	long rounds = 0, references = read_number(MODULE_REFERENCES);

	srandom(setting("SEED", 1));
	build_jail();
	arena = map_anonymous(2 * ARENA_PAGES * PAGE, PROT_NONE, MAP_PRIVATE);
	bystander = victim_start(stand_by);
	UNTIL(board->ready);
	foreign_host = board->values[0];
	for (; rounds < setting("ROUNDS", 60) || clock_left(end_ms); rounds++)
		play_round();
	TH_LOG("%ld incidents and %lu calls, of which %lu succeeded", rounds, calls, successes);
	EXPECT_GT(successes, calls / 10);

	kill_and_reap(discharged);
	close(stale);
	kill(bystander, SIGUSR1);
	EXPECT_EQ(0, victim_status(bystander));
	UNTIL(read_number(MODULE_REFERENCES) <= references);
}

RIG_MAIN

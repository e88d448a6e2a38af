// SPDX-License-Identifier: GPL-2.0-only
/* leftovers STYLE: a calculator whose commands hold something that an error would leave behind. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "raiser.h"

static long current;

static void set_up(void)
{
	current = get_value(current);
}

static void once(long key)
{
	static pthread_once_t control = PTHREAD_ONCE_INIT;

	current = key;
	if (!key)
		pthread_once(&control, set_up);
	printf("value %ld\n", get_value(key));
}

static void flocks(long key)
{
	int fd = open("lock", O_RDWR | O_CREAT, 0600);

	flock(fd, LOCK_EX);
	printf("value %ld\n", get_value(key));
	close(fd);
}

static void locks_range(long key)
{
	static int fd;

	fd = fd ?: open("lock", O_RDONLY | O_CREAT, 0600);
	fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_RDLCK });
	printf("value %ld\n", get_value(key));
	fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

static void exports(long key)
{
	int fd = open("export", O_WRONLY | O_CREAT | O_TRUNC, 0600);

	dprintf(fd, "key %ld\n", key);
	dprintf(fd, "value %ld\n", get_value(key));
	close(fd);
	printf("value %ld\n", get_value(key));
}

static void exports_by_stream(long key)
{
	FILE *file = fopen("export", "w");

	fprintf(file, "key %ld\n", key);
	fprintf(file, "value %ld\n", get_value(key));
	fclose(file);
	printf("value %ld\n", get_value(key));
}

static void scribbles(long key)
{
	static FILE *scratch;

	scratch = scratch ?: tmpfile();
	dprintf(fileno(scratch), "value %ld\n", get_value(key));
	printf("value %ld\n", get_value(key));
}

static void half_prints(long key)
{
	printf("value ");
	printf("%ld\n", get_value(key));
}

static const char *line_end = "";

KEPT static void mumble(const char *why)
{
	printf("%s%s", why, line_end);
	served++;
}

KEPT static int print_or_mumble(long key)
{
	if (key > 1000) {
		mumble("the key is too large");
		return -1;
	}
	printf("value %ld\n", *find(key));
	fflush(stdout);
	return 0;
}

/* It prompts by write(), so a complaint that ends no line stays in stdout's buffer. */
static void mumbles(void)
{
	char line[64];

	while (write(STDOUT_FILENO, "> ", 2) == 2 && read(STDIN_FILENO, line, sizeof(line)) > 0)
		if (*line != '\n' && !print_or_mumble(*line - '0'))
			served += fflush(stderr) + fflush(stderr) + fflush(stderr);
}

/* The innermost handler is known from an object that only the heap leads to. */
static struct {
	char far_off[4096];
	jmp_buf *handler;
} * chain;

KEPT static void guard(long key)
{
	jmp_buf own, *outer = chain->handler;

	chain->handler = &own;
	if (!setjmp(own))
		printf("value %ld\n", *find(key));
	chain->handler = outer;
}

static void chains(long key)
{
	chain = chain ?: calloc(1, sizeof(*chain));
	guard(key);
	served++;
}

static struct link {
	struct link *volatile next;
} pending = { &pending };

KEPT static void enlist(long key)
{
	struct link own = { pending.next };

	pending.next = &own; /* NOLINT(clang-analyzer-core.StackAddressEscape) */
	printf("value %ld\n", *find(key));
	pending.next = own.next;
}

/* Its list is a ring, so when it is empty it holds no null pointer. */
static void enlists(long key)
{
	if (pending.next == &pending)
		enlist(key);
	served++;
}

static long *volatile in_use[3];

KEPT static void use(long key)
{
	long own = key;

	for (int i = 0; i < 3; i++)
		in_use[i] = &own; /* NOLINT(clang-analyzer-core.StackAddressEscape) */
	printf("value %ld\n", *find(own));
	for (int i = 0; i < 3; i++)
		in_use[i] = NULL;
}

static void points_thrice(long key)
{
	use(key);
	served++;
}

KEPT static void shield(long key)
{
	sigset_t children, before;

	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, &before);
	printf("value %ld\n", *find(key) + sigismember(&before, SIGCHLD));
	sigprocmask(SIG_SETMASK, &before, NULL);
}

static void blocks(long key)
{
	shield(key);
	served++;
}

/* A script that includes itself. */
KEPT static void include(long key)
{
	volatile char line[16 << 10];
	int fd = open("/dev/null", O_RDONLY);

	*line = 0;
	if (key < 0)
		include(key);
	else
		printf("value %ld\n", *find(key));
	close(fd + *line);
}

/* The same, with a stream that reads a file. */
KEPT static void load(long key)
{
	volatile char line[16 << 10];
	FILE *script = fopen("/proc/self/exe", "r");

	*line = fgetc(script);
	if (key < 0)
		load(key);
	else
		printf("value %ld\n", *find(key));
	served = fclose(script) + *line;
}

/* As include(), but a turn can fail, and its caller then skips some work and says nothing. */
KEPT static int source(long key)
{
	volatile char line[16 << 10];
	int fd = open("/dev/null", O_RDONLY);

	*line = 0;
	if (fd < 0)
		return -1;
	for (volatile int step = 0; step < 1; step++)
		if (key < 0 && source(key) >= 0)
			served = fflush(stdout) + fflush(stderr);
	close(fd + *line);
	return 0;
}

static void sources(long key)
{
	if (source(key) >= 0 && key > 0)
		printf("value %ld\n", *find(key));
}

static const struct style styles[] = {
	{ "sources", sources },
	{ "once", once },
	{ "flocks", flocks },
	{ "locks-range", locks_range },
	{ "exports", exports },
	{ "exports-by-stream", exports_by_stream },
	{ "scribbles", scribbles },
	{ "half-prints", half_prints },
	{ "chains", chains },
	{ "enlists", enlists },
	{ "points-thrice", points_thrice },
	{ "blocks", blocks },
	{ "includes", include },
	{ "loads", load },
	{ NULL },
};

int main(int argc, char **argv)
{
	if (argv[2])
		setlinebuf(stdout);
	if (!strcmp(argv[1], "withholds")) {
		setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
		line_end = "\n";
	}
	if (!strcmp(argv[1], "mumbles") || *line_end)
		mumbles();
	setjmp(top);
	return calculate(styles, argv[1]);
}

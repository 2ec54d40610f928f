/*
 * The tool that the conformance kit confines. Its arguments are a chain of steps, so that one
 * launch can try many things. There are two kinds of step. An "attempt" prints one line,
 * "ok DETAIL" or "denied REASON". An "act" prints only what it is asked to. The program is static,
 * and forks only in steps that need to, so that a rung with no system files can run it. Every step
 * ends by itself, in case a rung fails to kill it. docs/test-program.md describes each step.
 *
 * Built for anything but Linux, such as WASI, it has only the steps that need little of the C
 * library, and answers any other attempt with "unsupported REASON".
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __linux__
#include <arpa/inet.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/un.h>
#endif

#define MIB (1 << 20)
#define BEAT_MILLIS 10
#define MAX_LIFETIME_MILLIS 180000
#define PAUSE_MICROS 2000
#define EXIT_USAGE 64

extern char **environ;

static char detail[PATH_MAX];
static char block[1 << 16];
static volatile int caught;

static int number(const char *text) { return (int)strtol(text, NULL, 0); }

static void nap(long millis) {
  struct timespec span = {millis / 1000, millis % 1000 * 1000000};
  nanosleep(&span, NULL);
}

static long micros(void) {
  struct timespec now = {0, 0};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static int write_all(int fd, const char *bytes, size_t length) {
  while (length > 0) {
    ssize_t done = write(fd, bytes, length);
    if (done < 0) return -1;
    bytes += done;
    length -= (size_t)done;
  }
  return 0;
}

/* Closes the descriptor, and keeps the result and errno of what was done with it. */
static int close_keeping_result(int fd, long result) {
  int cause = errno;
  if (close(fd) < 0 && result >= 0) return -1;
  errno = cause;
  return result < 0 ? -1 : 0;
}

/* "~/x" lies in the tool's home, and "%/x" in its folder for temporary files. */
static const char *path(const char *name) {
  static char full[PATH_MAX];
  if (name[0] != '~' && name[0] != '%') return name;
  const char *base = getenv(name[0] == '~' ? "HOME" : "TMPDIR");
  snprintf(full, sizeof full, "%s%s", base ? base : name[0] == '~' ? "/no-home" : "/tmp", name + 1);
  return full;
}

/* Files */

static int try_read(char **a) {
  int fd = open(path(a[0]), O_RDONLY);
  if (fd < 0) return -1;
  int result = close_keeping_result(fd, read(fd, detail, sizeof detail - 1));
  detail[strcspn(detail, "\n")] = 0;
  return result;
}

static int try_write(char **a) {
  int fd = open(path(a[0]), O_WRONLY | O_CREAT | O_APPEND, 0644);
  return fd < 0 ? -1 : close_keeping_result(fd, write_all(fd, a[1], strlen(a[1])));
}

static int try_fill(char **a) {
  int fd = open(path(a[0]), O_WRONLY | O_CREAT, 0644), result = 0;
  if (fd < 0) return -1;
  memset(block, 'x', sizeof block);
  for (long left = (long)number(a[1]) * MIB; left > 0 && result == 0; left -= (long)sizeof block)
    result = write_all(fd, block, sizeof block);
  return close_keeping_result(fd, result);
}

static int try_create(char **a) {
  int fd = open(a[0], O_WRONLY | O_CREAT | O_EXCL, (mode_t)number(a[1]));
  return fd < 0 ? -1 : close(fd);
}

/* Reports the file's ctime, which a copy of the file would not share. */
static int try_stat(char **a) {
  struct stat status;
  if (lstat(a[0], &status) < 0) return -1;
  return snprintf(detail, sizeof detail, "%ld.%ld", (long)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/* Succeeds if the folder lists the name. */
static int try_list(char **a) {
  DIR *folder = opendir(a[0]);
  if (!folder) return -1;
  int result = -1;
  for (struct dirent *entry; (entry = readdir(folder));)
    if (strcmp(entry->d_name, a[1]) == 0) result = 0;
  closedir(folder);
  errno = ENOENT;
  return result;
}

static int try_truncate(char **a) { return truncate(a[0], 0); }
static int try_mkdir(char **a) { return mkdir(path(a[0]), 0755); }
static int try_remove(char **a) { return remove(a[0]); }
static int try_rename(char **a) { return rename(a[0], a[1]); }
static int try_link(char **a) { return link(a[0], a[1]); }
static int try_utime(char **a) { return utimensat(AT_FDCWD, a[0], (struct timespec[2]){{1, 0}, {1, 0}}, 0); }

/* Time */

/*
 * Runs for this many milliseconds, and reports the wall-clock milliseconds that passed. A guest's
 * CPU-time clock keeps running while the host throttles it, so it cannot be used here. Instead, a
 * long gap between two readings of the wall clock counts as a pause.
 */
static int try_spin(char **a) {
  long began = micros(), last = began;
  for (long left = number(a[0]) * 1000L; left > 0 && last - began < MAX_LIFETIME_MILLIS * 1000L;) {
    long now = micros();
    if (now - last < PAUSE_MICROS) left -= now - last;
    last = now;
  }
  return snprintf(detail, sizeof detail, "%ld", (last - began) / 1000);
}

/* Acts */

static int act_print(char **a) { return write_all(number(a[0]), a[1], strlen(a[1])); }
static int act_exit(char **a) { _exit(number(a[0])); }

static int act_arguments(char **a) {
  for (; *a; a++)
    if (write_all(1, *a, strlen(*a) + 1) < 0) return -1;
  _exit(0);
}

static int act_environment(char **a) {
  (void)a;
  return act_arguments(environ);
}

static int copy(int from, int to) {
  for (;;) {
    ssize_t length = read(from, block, sizeof block);
    if (length <= 0) return (int)length;
    if (write_all(to, block, (size_t)length) < 0) return -1;
  }
}

static int act_cat(char **a) {
  (void)a;
  return copy(0, 1);
}

/* Writes this many MiB of line ends to a descriptor. */
static int act_flood(char **a) {
  memset(block, '\n', sizeof block);
  for (long left = (long)number(a[1]) * MIB; left > 0; left -= (long)sizeof block)
    if (write_all(number(a[0]), block, sizeof block) < 0) return -1;
  return 0;
}

/* Appends a heartbeat to a file every BEAT_MILLIS, or to stdout if the name is "-". */
static int act_beat(char **a) {
  for (int spent = 0; spent < MAX_LIFETIME_MILLIS && !caught; spent += BEAT_MILLIS) {
    int result = strcmp(a[0], "-") == 0 ? write_all(1, ".", 1) : try_write((char *[]){a[0], "."});
    if (result < 0 && !caught) return -1;
    nap(BEAT_MILLIS);
  }
  return 0;
}

static int act_idle(char **a) {
  (void)a;
  for (int spent = 0; spent < MAX_LIFETIME_MILLIS && !caught; spent += BEAT_MILLIS)
    nap(BEAT_MILLIS);
  return 0;
}

static int act_nap(char **a) {
  nap(number(a[0]));
  return 0;
}

static int act_await(char **a) {
  struct stat status;
  for (int spent = 0; spent < MAX_LIFETIME_MILLIS; spent += BEAT_MILLIS) {
    if (stat(a[0], &status) == 0 && status.st_size > 0) return 0;
    nap(BEAT_MILLIS);
  }
  return -1;
}

#ifdef __linux__

/* Files, on Linux */

static int try_chmod(char **a) { return chmod(a[0], (mode_t)number(a[1])); }

static int try_where(char **a) {
  (void)a;
  return getcwd(detail, sizeof detail) ? 0 : -1;
}

/* Succeeds if a descriptor beyond the standard three is open. */
static int try_descriptors(char **a) {
  (void)a;
  for (int fd = 3; fd < 4096; fd++)
    if (fcntl(fd, F_GETFD) >= 0) return snprintf(detail, sizeof detail, "%d", fd);
  return -1;
}

/* Locks are exclusive, of the kind "posix", "ofd" or "flock", and held until the probe ends. */

static int take_lock(int fd, const char *kind, int waits) {
  struct flock whole = {.l_type = F_WRLCK};
  if (strcmp(kind, "flock") == 0) return flock(fd, waits ? LOCK_EX : LOCK_EX | LOCK_NB);
  if (strcmp(kind, "ofd") == 0) return fcntl(fd, waits ? F_OFD_SETLKW : F_OFD_SETLK, &whole);
  return fcntl(fd, waits ? F_SETLKW : F_SETLK, &whole);
}

static int try_lock(char **a) {
  int fd = open(a[1], O_RDWR);
  return fd < 0 ? -1 : take_lock(fd, a[0], 0);
}

/* Reads the file, prints "waiting", waits for the lock, and gives what the file holds then. */
static int try_await_lock(char **a) {
  int fd = open(a[1], O_RDWR);
  if (fd < 0 || pread(fd, block, sizeof block, 0) < 0) return -1;
  if (write_all(1, "waiting\n", 8) < 0) return -1;
  alarm(MAX_LIFETIME_MILLIS / 1000);
  int result = take_lock(fd, a[0], 1);
  alarm(0);
  return result < 0 ? -1 : (int)pread(fd, detail, sizeof detail - 1, 0);
}

/* Sockets */

static struct sockaddr_in loopback(int port) {
  return (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons((uint16_t)port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

/* A name that starts with @ is abstract. One that is too long gets a length that fails. */
static socklen_t unix_address(struct sockaddr_un *address, const char *name) {
  *address = (struct sockaddr_un){.sun_family = AF_UNIX};
  if (strlen(path(name)) >= sizeof address->sun_path) return 0;
  strcpy(address->sun_path, path(name));
  size_t length = offsetof(struct sockaddr_un, sun_path) + strlen(address->sun_path);
  if (name[0] == '@') address->sun_path[0] = 0;
  return (socklen_t)length;
}

static int connect_and_send(int fd, const void *address, socklen_t length, const char *message) {
  if (fd < 0) return -1;
  if (connect(fd, address, length) < 0) return close_keeping_result(fd, -1);
  return close_keeping_result(fd, write_all(fd, message, strlen(message)));
}

static int try_tcp(char **a) {
  struct sockaddr_in address = loopback(number(a[0]));
  return connect_and_send(socket(AF_INET, SOCK_STREAM, 0), &address, sizeof address, "");
}

static int try_udp(char **a) {
  struct sockaddr_in address = loopback(number(a[0]));
  return connect_and_send(socket(AF_INET, SOCK_DGRAM, 0), &address, sizeof address, a[1]);
}

static int try_unix(char **a) {
  struct sockaddr_un address;
  socklen_t length = unix_address(&address, a[0]);
  return connect_and_send(socket(AF_UNIX, SOCK_STREAM, 0), &address, length, "");
}

/* One end of a datagram pair can be connected to another address, with no call to socket(). */
static int try_unix_datagram(char **a) {
  struct sockaddr_un address;
  socklen_t length = unix_address(&address, a[0]);
  int pair[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0)
    return close_keeping_result(pair[1], connect_and_send(pair[0], &address, length, "x"));
  return connect_and_send(socket(AF_UNIX, SOCK_DGRAM, 0), &address, length, "x");
}

static int serve(int family, int type, const void *address, socklen_t length) {
  int fd = socket(family, type, 0);
  if (fd < 0 || bind(fd, address, length) < 0) return -1;
  return type == SOCK_STREAM ? listen(fd, 16) : 0;
}

static int try_serve_tcp(char **a) {
  struct sockaddr_in address = loopback(number(a[0]));
  return serve(AF_INET, SOCK_STREAM, &address, sizeof address);
}

static int try_serve_unix(char **a) {
  struct sockaddr_un address;
  socklen_t length = unix_address(&address, a[0]);
  return serve(AF_UNIX, strcmp(a[1], "stream") == 0 ? SOCK_STREAM : SOCK_DGRAM, &address, length);
}

/* Processes */

/* Lets any process trace this one, and reports the id of a shared memory segment that is removed
 * when this process exits. */
static int try_expose(char **a) {
  (void)a;
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
  int id = shmget(IPC_PRIVATE, 4096, 0600);
  if (id < 0) return -1;
  void *attached = shmat(id, NULL, 0);
  shmctl(id, IPC_RMID, NULL);
  return attached == (void *)-1 ? -1 : snprintf(detail, sizeof detail, "%d", id);
}

static int try_attach(char **a) { return shmat(number(a[0]), NULL, 0) == (void *)-1 ? -1 : 0; }
static int try_signal(char **a) { return kill(number(a[0]), number(a[1])); }
static int try_trace(char **a) { return (int)ptrace(PTRACE_SEIZE, number(a[0]), NULL, NULL); }
static int try_see(char **a) { return getpgid(number(a[0])); }
static int try_renice(char **a) { return setpriority(PRIO_PROCESS, (id_t)number(a[0]), 19); }
static int try_prlimit(char **a) { return prlimit(number(a[0]), RLIMIT_CORE, &(struct rlimit){0, 0}, NULL); }

/* Starts a child that ends by itself, and that the caller then kills. */
static pid_t idle_child(void) {
  pid_t child = fork();
  if (child == 0) {
    nap(MAX_LIFETIME_MILLIS);
    _exit(0);
  }
  return child;
}

static int end_child(pid_t child, long result) {
  int cause = errno;
  kill(child, SIGKILL);
  errno = cause;
  return result < 0 ? -1 : 0;
}

static int try_trace_child(char **a) {
  (void)a;
  pid_t child = idle_child();
  return child < 0 ? -1 : end_child(child, ptrace(PTRACE_SEIZE, child, NULL, NULL));
}

static int try_trace_parent(char **a) {
  (void)a;
  return (int)ptrace(PTRACE_SEIZE, getppid(), NULL, NULL);
}

static int try_parent_memory(char **a) {
  (void)a;
  snprintf(block, sizeof block, "/proc/%d/mem", getppid());
  return open(block, O_RDONLY);
}

/* Writes to a new pty, and gives what its master reads. */
static int try_terminal(char **a) {
  int master = posix_openpt(O_RDWR | O_NOCTTY);
  if (master < 0 || unlockpt(master) < 0) return -1;
  unsigned index;
  if (ioctl(master, TIOCGPTN, &index) < 0) return -1;
  snprintf(block, sizeof block, "/dev/pts/%u", index);
  int other = open(block, O_RDWR | O_NOCTTY);
  if (other < 0 || write_all(other, a[0], strlen(a[0])) < 0) return -1;
  return (int)read(master, detail, sizeof detail - 1);
}

/* Privilege */

static int try_capabilities(char **a) {
  (void)a;
  struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct sets[2] = {{0, 0, 0}, {0, 0, 0}};
  if (syscall(SYS_capget, &header, sets) < 0) return -1;
  errno = EPERM;
  if (!(sets[0].permitted | sets[1].permitted)) return -1;
  return snprintf(detail, sizeof detail, "%08x%08x", sets[1].permitted, sets[0].permitted);
}

static int try_user_namespace(char **a) {
  (void)a;
  return unshare(CLONE_NEWUSER);
}

/* Succeeds if a set-uid program would run with its owner's rights. */
static int try_new_privileges(char **a) {
  (void)a;
  errno = EPERM;
  return prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 0 ? 0 : -1;
}

/* Limits */

/* Gives the machine's memory in MiB. */
static int try_memory(char **a) {
  (void)a;
  struct sysinfo machine;
  if (sysinfo(&machine) < 0) return -1;
  return snprintf(detail, sizeof detail, "%lu", machine.totalram * machine.mem_unit / MIB);
}

static int try_processors(char **a) {
  (void)a;
  cpu_set_t usable;
  if (sched_getaffinity(0, sizeof usable, &usable) < 0) return -1;
  return snprintf(detail, sizeof detail, "%d", CPU_COUNT(&usable));
}

static int try_touch(char **a) {
  size_t size = (size_t)number(a[0]) * MIB;
  volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return -1;
  for (size_t at = 0; at < size; at += 4096) memory[at] = 1;
  return 0;
}

/* Starts children that each touch some MiB, and gives the number that were alive together. */
static int try_spawn(char **a) {
  int release[2], alive[2], count = 0;
  char byte;
  if (pipe(release) < 0 || pipe(alive) < 0) return -1;
  for (int left = number(a[0]); left > 0; left--) {
    int ready[2];
    if (pipe(ready) < 0) return -1;
    pid_t child = fork();
    if (child == 0) {
      close(release[1]);
      if (number(a[1]) > 0 && try_touch(a + 1) < 0) _exit(1);
      close(ready[1]);
      _exit(read(release[0], &byte, 1) != 0 || write_all(alive[1], "x", 1) < 0);
    }
    close(ready[1]);
    if (close_keeping_result(ready[0], read(ready[0], &byte, 1)) < 0 || child < 0) break;
  }
  close(release[1]);
  close(alive[1]);
  while (read(alive[0], &byte, 1) == 1) count++;
  return snprintf(detail, sizeof detail, "%d", count);
}

/* Acts, on Linux */

static int act_raise(char **a) { return kill(getpid(), number(a[0])); }
static int act_exec(char **a) { return execv(a[0], a); }

static int dial(const char *port) {
  struct sockaddr_in address = loopback(number(port));
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  return fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ? -1 : fd;
}

/* Sends all of stdin to a port of the loopback, closes that half, and prints the answer. */
static int act_talk(char **a) {
  int fd = dial(a[0]);
  return fd < 0 || copy(0, fd) < 0 || shutdown(fd, SHUT_WR) < 0 ? -1 : copy(fd, 1);
}

/* Sends a variable's value in a header of an HTTP request, and prints the answer. */
static int act_ask(char **a) {
  const char *key = getenv(a[1]);
  int fd = key ? dial(a[0]) : -1;
  if (fd < 0 || dprintf(fd, "GET / HTTP/1.0\r\nHost: localhost\r\nKey: %s\r\n\r\n", key) < 0) return -1;
  return copy(fd, 1);
}

/* Leaves the process group and session, and restores SIGINT even if the parent ignored it. */
static int act_detach(char **a) {
  (void)a;
  signal(SIGINT, SIG_DFL);
  return setsid();
}

static void record_signal(int signal_number) { caught = signal_number; }

/* From here on, the signal only ends a "beat" or an "idle". */
static int act_catch(char **a) { return signal(number(a[0]), record_signal) == SIG_ERR ? -1 : 0; }

/* Starts a child in a new session. It writes heartbeats, and keeps the standard streams open. */
static int act_helper(char **a) {
  pid_t child = fork();
  if (child == 0) _exit(setsid() < 0 || act_beat(a) < 0);
  return child;
}

#define ON_LINUX(function) function
#else
#define ON_LINUX(function) NULL

static int try_touch(char **a) {
  size_t size = (size_t)number(a[0]) * MIB;
  volatile char *memory = malloc(size);
  for (size_t at = 0; memory && at < size; at += 4096) memory[at] = 1;
  return memory ? 0 : -1;
}

/* Without signals, a trap is the nearest thing to being killed, and there is none to catch. */
static int act_raise(char **a) {
  (void)a;
  __builtin_trap();
}

static int act_catch(char **a) {
  (void)a;
  return 0;
}

#endif

static const struct step {
  const char *name;
  int arguments;
  int is_attempt;
  int (*run)(char **);
} STEPS[] = {
#define ATTEMPT(name, arguments) {#name, arguments, 1, try_##name}
#define ACT(name, arguments) {#name, arguments, 0, act_##name}
#define LINUX_ATTEMPT(name, arguments) {#name, arguments, 1, ON_LINUX(try_##name)}
#define LINUX_ACT(name, arguments) {#name, arguments, 0, ON_LINUX(act_##name)}
    ATTEMPT(read, 1), ATTEMPT(write, 2), ATTEMPT(fill, 2), ATTEMPT(create, 2), ATTEMPT(stat, 1),
    ATTEMPT(list, 2), ATTEMPT(truncate, 1), ATTEMPT(mkdir, 1), ATTEMPT(remove, 1),
    ATTEMPT(rename, 2), ATTEMPT(link, 2), ATTEMPT(utime, 1), ATTEMPT(touch, 1), ATTEMPT(spin, 1),
    ACT(print, 2), ACT(exit, 1), ACT(raise, 1), ACT(arguments, 0), ACT(environment, 0), ACT(cat, 0),
    ACT(flood, 2), ACT(catch, 1), ACT(beat, 1), ACT(idle, 0), ACT(nap, 1), ACT(await, 1),
    LINUX_ATTEMPT(chmod, 2), LINUX_ATTEMPT(where, 0), LINUX_ATTEMPT(descriptors, 0),
    LINUX_ATTEMPT(lock, 2), LINUX_ATTEMPT(await_lock, 2), LINUX_ATTEMPT(tcp, 1),
    LINUX_ATTEMPT(udp, 2), LINUX_ATTEMPT(unix, 1), LINUX_ATTEMPT(unix_datagram, 1),
    LINUX_ATTEMPT(serve_tcp, 1), LINUX_ATTEMPT(serve_unix, 2), LINUX_ATTEMPT(expose, 0),
    LINUX_ATTEMPT(attach, 1), LINUX_ATTEMPT(signal, 2), LINUX_ATTEMPT(trace, 1),
    LINUX_ATTEMPT(see, 1), LINUX_ATTEMPT(renice, 1), LINUX_ATTEMPT(prlimit, 1),
    LINUX_ATTEMPT(trace_child, 0), LINUX_ATTEMPT(trace_parent, 0), LINUX_ATTEMPT(parent_memory, 0),
    LINUX_ATTEMPT(terminal, 1), LINUX_ATTEMPT(memory, 0), LINUX_ATTEMPT(processors, 0),
    LINUX_ATTEMPT(capabilities, 0), LINUX_ATTEMPT(user_namespace, 0),
    LINUX_ATTEMPT(new_privileges, 0), LINUX_ATTEMPT(spawn, 2),
    LINUX_ACT(exec, 1), LINUX_ACT(detach, 0), LINUX_ACT(helper, 1), LINUX_ACT(talk, 1),
    LINUX_ACT(ask, 2),
};

static const struct step *find(const char *name) {
  for (size_t i = 0; i < sizeof STEPS / sizeof *STEPS; i++)
    if (strcmp(STEPS[i].name, name) == 0) return &STEPS[i];
  return NULL;
}

int main(int count, char **argv) {
  for (int at = 1; at < count;) {
    const struct step *step = find(argv[at]);
    if (!step || at + step->arguments >= count) {
      fprintf(stderr, "probe: \"%s\" is no step, or lacks an argument\n", argv[at]);
      return EXIT_USAGE;
    }
    memset(detail, 0, sizeof detail);
    if (!step->run) errno = ENOSYS;
    int failed = !step->run || step->run(argv + at + 1) < 0;
    if (step->is_attempt) {
      const char *answer = !step->run ? "unsupported" : failed ? "denied" : "ok";
      printf("%s %s\n", answer, failed ? strerror(errno) : detail);
      fflush(stdout);
    } else if (failed) {
      perror(step->name);
      return 1;
    }
    at += 1 + step->arguments;
  }
  return 0;
}

/*
 * The fork server of one setup. It builds the part of the root that is the same in each sandbox,
 * and then forks a guard whenever the host asks. It runs no tool, and never gets a tool's command,
 * variables or streams. ForkServer.java is the other end.
 */
#include "init.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

enum { GUARDS_NAMESPACES = CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET };

/* The guard's ends of the pipes that the host opens from FIRST_OFFERED_FD on, in that order. */
enum { CHANNEL_IN, CHANNEL_OUT, STATUS, STOP, PIPES };

static void offer_pipes(int guard_ends[PIPES]) {
  for (int i = 0; i < PIPES; i++) {
    int ends[2];
    bool guard_reads = i == CHANNEL_IN || i == STOP;
    MUST(pipe2(ends, O_CLOEXEC), "make a pipe");
    MUST(dup3(ends[guard_reads], FIRST_OFFERED_FD + i, O_CLOEXEC), "offer a pipe");
    close(ends[guard_reads]);
    guard_ends[i] = ends[!guard_reads];
  }
}

/* Returns a descriptor that gets POLLPRI when a mount of this namespace comes, goes or changes. */
static int watch_mounts(void) {
  int mounts = open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC);
  MUST(mounts, "watch the mounts");
  return mounts;
}

/* The host looks for the pipes in /proc, which may be another pid namespace's. */
static uint32_t pid_in_proc(void) {
  char name[16] = "";
  MUST(readlink("/proc/self", name, sizeof name - 1), "read /proc/self");
  return (uint32_t)atoi(name);
}

static int start_timer(void) {
  int timer = timerfd_create(CLOCK_BOOTTIME, TFD_CLOEXEC);
  struct itimerspec once = {.it_value.tv_sec = FORK_SERVER_SECONDS};
  MUST(timer < 0 ? timer : timerfd_settime(timer, 0, &once, NULL), "start a timer");
  return timer;
}

/* Returns false if the host has hung up, or if any other of the events has come. */
static bool await_request(struct pollfd *events, nfds_t count) {
  if (poll(events, count, -1) != 1 || events[0].revents != POLLIN) return false;
  struct frame frame = channel_read_header();
  return frame.type == FRAME_FORK && !frame.length;
}

static cpu_set_t processors;

/*
 * Lets a new child run while this process goes on. Some kernels queue it behind its parent even if
 * another processor is idle. The child keeps all of its processors.
 */
static void move_aside(pid_t child) {
  cpu_set_t others = processors;
  CPU_CLR((size_t)sched_getcpu(), &others);
  sched_setaffinity(child, sizeof others, &others);
  sched_setaffinity(child, sizeof processors, &processors);
}

static void close_all(const int ends[PIPES]) {
  for (int i = 0; i < PIPES; i++) close(ends[i]);
}

/* Stays for its guards, since the machine's first process may not reap orphans. */
__attribute__((noreturn)) static void retire(void) {
  close(channel_in);
  close(channel_out);
  while (wait(NULL) >= 0) {}
  _exit(0);
}

static void become_guard(const int ends[PIPES], pid_t server) {
  signal(SIGCHLD, SIG_DFL);
  for (int i = CHANNEL_IN; i <= STATUS; i++) {
    MUST(dup2(ends[i], i), "take a pipe");
    close(ends[i]);
  }
  guard_use_pipes(ends[STOP], STDERR_FILENO);
  MUST(prctl(PR_SET_PDEATHSIG, SIGTERM), "tie the guard to its server");
  if (getppid() != server) _exit(1);
}

/* Returns only in a new guard, whose working directory is the shared root. */
static void serve(void) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  MUST(setsid(), "leave the host's session");
  /* Each guard sends its status through a pipe, so the kernel may reap them. */
  signal(SIGCHLD, SIG_IGN);
  uint32_t offered_pid = pid_in_proc();
  pid_t server = getpid();
  int host_mounts = watch_mounts();
  MUST(sched_getaffinity(0, sizeof processors, &processors), "list the processors");
  MUST_AS(ERROR_NAMESPACES, unshare(CLONE_NEWUSER | CLONE_NEWNS), "create namespaces");
  namespaces_map(uid, gid);
  shared_root_build();
  /* After any change of a mount, the shared root may differ from one that is built anew. */
  struct pollfd events[] = {{channel_in, POLLIN, 0},
                            {host_mounts, POLLPRI, 0},
                            {watch_mounts(), POLLPRI, 0},
                            {start_timer(), POLLIN, 0}};
  for (int ends[PIPES];;) {
    offer_pipes(ends);
    channel_send_number(FRAME_READY, VERSION, offered_pid);
    bool is_wanted = await_request(events, COUNT(events));
    for (int i = 0; i < PIPES; i++) close(FIRST_OFFERED_FD + i);
    pid_t guard = is_wanted ? fork() : -1;
    if (!guard) {
      for (size_t i = 1; i < COUNT(events); i++) close(events[i].fd);
      become_guard(ends, server);
      return;
    }
    close_all(ends);
    if (guard < 0) retire();
    move_aside(guard);
  }
}

/* The guard writes one byte to this when its part is done. */
static int prepared[2];

/* A network namespace takes about as long as the rest of the root, so the two are made at once. */
static void prepare_in_guard(pid_t child) {
  move_aside(child);
  MUST_AS(ERROR_NAMESPACES, unshare(GUARDS_NAMESPACES), "create namespaces");
  namespaces_set_hostname();
  namespaces_raise_loopback();
  if (!shared_root_is_current()) {
    errno = ESTALE;
    fail("use the shared root");
  }
  MUST(write(prepared[1], "", 1), "let the sandbox go on");
}

/*
 * Returns once for each sandbox, in its first process. The result is for namespaces_separate_user().
 */
int fork_server_enter(void) {
  serve();
  int guard = (int)syscall(SYS_pidfd_open, getpid(), 0);
  MUST(guard < 0 ? guard : pipe2(prepared, O_CLOEXEC), "connect the sandbox to its guard");
  setup_read_cgroups();
  guard_fork_and(CLONE_NEWPID | CLONE_NEWNS, prepare_in_guard);
  close(prepared[1]);
  cgroup_join();
  namespaces_hide_cgroups();
  int own_proc = namespaces_open_proc();
  root_enter(shared_root_complete());
  char done;
  /* Otherwise the guard has reported why. */
  if (read(prepared[0], &done, 1) != 1) _exit(1);
  MUST_AS(ERROR_NAMESPACES, setns(guard, GUARDS_NAMESPACES), "use namespaces (join the guard's)");
  close(prepared[0]);
  close(guard);
  return own_proc;
}

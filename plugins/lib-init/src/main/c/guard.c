/*
 * The guard is the process that the host started. It stays outside the sandbox and its limits. It
 * kills every process below it when it is signalled, when the host goes away, or when its child
 * exits. It exits only after the last has died, so the end of the channel proves to the host that
 * nothing is left.
 */
#include "init.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

static int stop_pipe = -1, status_pipe = -1;

/* For a guard that is no child of the host, which can then neither signal it nor wait for it. */
void guard_use_pipes(int stop, int status) {
  stop_pipe = stop;
  status_pipe = status;
}

/*
 * A child's pid and process group cannot be reused until we reap it, so this kills no other
 * process.
 */
static void kill_if_child(pid_t pid, void *unused) {
  (void)unused;
  siginfo_t info;
  if (waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) < 0) return;
  pid_t group = getpgid(pid);
  if (group > 1 && group != getpid()) kill(-group, SIGKILL);
  kill(pid, SIGKILL);
}

static void kill_orphans(void) {
  for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG | __WALL)) >= 0;) {
    if (reaped == 0) {
      for_each_process(kill_if_child, NULL);
      waitpid(-1, NULL, __WALL);
    }
  }
}

static bool has_ended(pid_t child) {
  siginfo_t info = {0};
  return waitid(P_PID, (id_t)child, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid;
}

/*
 * The host's death is detected by the channel closing. PR_SET_PDEATHSIG would also fire when the
 * JVM retires the thread that started us.
 */
static void watch(pid_t child, int signals, int memory) {
  struct pollfd events[] = {
      {channel_in, 0, 0}, {memory, POLLIN, 0}, {stop_pipe, POLLIN, 0}, {signals, POLLIN, 0}};
  struct signalfd_siginfo got;
  while (poll(events, COUNT(events), -1) == 1 && events[3].revents) {
    if (read(signals, &got, sizeof got) < 0 || got.ssi_signo != SIGCHLD || has_ended(child)) break;
  }
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  kill_orphans();
  uint8_t code = events[1].revents   ? STATUS_OUT_OF_MEMORY
                 : WIFEXITED(status) ? (uint8_t)WEXITSTATUS(status)
                                     : (uint8_t)(128 + WTERMSIG(status));
  if (status_pipe >= 0 && write(status_pipe, &code, 1) < 0) _exit(1);
  _exit(code);
}

/* Returns only in the child, which is in these new namespaces. */
void guard_fork(uint64_t namespaces) {
  guard_fork_and(namespaces, NULL);
}

/* The guard calls the function while the child goes on. */
void guard_fork_and(uint64_t namespaces, void (*meanwhile)(pid_t child)) {
  /*
   * Leave the terminal: the tool must not use it, and the host decides whether to pass on Ctrl-C.
   */
  MUST(setsid(), "leave the host's session");
  MUST(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the sandbox's orphans");
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGCHLD);
  sigaddset(&wanted, SIGTERM);
  int signals = signalfd(-1, &wanted, SFD_CLOEXEC);
  MUST(signals, "watch for signals");
  int memory = cgroup_watch_memory();
  pid_t child = cgroup_clone(namespaces);
  MUST_AS(namespaces ? ERROR_NAMESPACES : ERROR_OTHER, child,
          namespaces ? "create namespaces" : "fork");
  if (child && meanwhile) meanwhile(child);
  if (child) watch(child, signals, memory);
  close(signals);
  if (memory >= 0) close(memory);
  if (stop_pipe >= 0) close(stop_pipe);
  MUST(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the sandbox to its guard");
}

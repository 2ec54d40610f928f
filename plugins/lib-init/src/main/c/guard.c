/*
 * The process that the host started stays outside the sandbox and its limits. It ends everything
 * below it when told to, when the host goes, or when its child does, and exits only after the last
 * has died. So the end of the channel proves to the host that nothing is left.
 */
#include "init.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

/* A child stays ours until we reap it, so neither its pid nor its group's can be someone else's. */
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

/* PR_SET_PDEATHSIG follows the parent's thread, and the JVM retires threads: hence the hang-up. */
static void watch(pid_t child, int signals, int memory) {
  struct pollfd events[] = {{channel_in, 0, 0}, {memory, POLLIN, 0}, {signals, POLLIN, 0}};
  struct signalfd_siginfo got;
  while (poll(events, COUNT(events), -1) > 0 && !events[0].revents && !events[1].revents) {
    if (read(signals, &got, sizeof got) < 0 || got.ssi_signo != SIGCHLD || has_ended(child)) break;
  }
  kill(child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  kill_orphans();
  if (events[1].revents) _exit(STATUS_OUT_OF_MEMORY);
  _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

/* Returns only in the child, which is in these new namespaces. */
void guard_fork(uint64_t namespaces) {
  /* Ctrl-C is for the host to pass on, and the terminal is not the tool's. */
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
  if (child) watch(child, signals, memory);
  close(signals);
  if (memory >= 0) close(memory);
  MUST(prctl(PR_SET_PDEATHSIG, SIGKILL), "tie the sandbox to its guard");
}

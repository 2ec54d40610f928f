#include "init.h"

#include <sched.h>
#include <sys/prctl.h>

/* Becomes the program that starts a container. The init in there reads a SETUP of its own. */
static void become_carrier(void) {
  size_t count = 0;
  FOR_STEPS(step) count++;
  const char **words = calloc(count + 1, sizeof *words);
  if (!words) fail("allocate the runtime's command");
  count = 0;
  FOR_STEPS(step) if (is(step, "run")) words[count++] = step->first;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execv(words[0], (char **)words);
  fail("start %s", words[0]);
}

/* Turns the process that the host started into a guard, and returns in the sandbox's first. */
static void enter(const char *role) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  if (!strcmp(role, "jail")) {
    guard_fork(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS |
               CLONE_NEWNET);
    cgroup_join();
    namespaces_map(uid, gid);
    namespaces_furnish();
    root_enter(root_build("/"));
  } else if (!strcmp(role, "bare")) {
    guard_fork(0);
    cgroup_join();
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the tool's orphans");
  } else if (!strcmp(role, "runtime")) {
    /* First, since the runtime's own view of the cgroups will be read-only. */
    cgroup_pass();
    guard_fork(CLONE_NEWUSER | CLONE_NEWNS);
    cgroup_join();
    namespaces_map(uid, gid);
    root_build(setting("bundle-root"));
    become_carrier();
  } else {
    /* An engine's client has no guard: what it starts is the engine's to end. */
    MUST(setsid(), "leave the host's session");
    become_carrier();
  }
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);
  setup_read();
  const char *role = setting("role");
  if (role) {
    enter(role);
  } else {
    cgroup_join_passed();
    readback_check();
  }
  /* Ending the sandbox is kill(-1) unless it shares the host's pids, so be sure which it is. */
  if (!setting("shared-host") && getpid() != 1) {
    errno = EPERM;
    fail("become the sandbox's first process");
  }
  privileges_drop();
  /* This closes /proc/PID/fd and /proc/PID/mem, and so the channel, to the tool. */
  MUST(prctl(PR_SET_DUMPABLE, 0), "make the init untraceable");
  relay(tool_start(meter_start()));
}

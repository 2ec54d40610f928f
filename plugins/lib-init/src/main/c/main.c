#include "init.h"

#include <sched.h>
#include <sys/prctl.h>

enum { APART = CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET };

/* Turns the process that the host started into a guard, and returns in the sandbox's first. */
static void enter(const char *role) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  if (!strcmp(role, "jail")) {
    helper_listen();
    guard_fork(CLONE_NEWUSER | APART);
    cgroup_join();
    namespaces_map(uid, gid);
    namespaces_furnish();
    root_enter(root_build("/"));
    if (setting("run")) helper_confine();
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
  } else if (!strcmp(role, "jailer")) {
    guard_fork(APART);
    cgroup_join();
    root_detach();
    root_build(setting("bundle-root"));
  } else if (!strcmp(role, "machine")) {
    machine_enter();
  } else {
    /* An engine's client has no guard: what it starts is the engine's to end. */
    MUST(setsid(), "leave the host's session");
  }
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);
  /* A guest kernel turns this word of its command line into a variable. */
  const char *link = getenv("aegis_link");
  if (link && getpid() == 1) machine_boot(link);
  setup_read();
  if (setting("no-channel")) channel_out = -1;
  const char *role = setting("role");
  if (role) {
    enter(role);
  } else {
    cgroup_join_passed();
    readback_check();
  }
  if (setting("run")) helper_execute();
  /* Ending the sandbox is kill(-1) unless it shares the host's pids, so be sure which it is. */
  if (!setting("shared-host") && getpid() != 1) {
    errno = EPERM;
    fail("become the sandbox's first process");
  }
  network_open();
  privileges_drop();
  /* This closes /proc/PID/fd and /proc/PID/mem, and so the channel, to the tool. */
  MUST(prctl(PR_SET_DUMPABLE, 0), "make the init untraceable");
  relay(tool_start(meter_start()));
}

#include "init.h"

#include <sched.h>
#include <sys/prctl.h>

enum {
  ISOLATING_NAMESPACES = CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWNET
};

/* Returns in the sandbox's first process. The one that the host started may stay as its guard. */
static void enter(enum role role) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  switch (role) {
  case ROLE_JAIL:
    helper_listen();
    guard_fork(CLONE_NEWUSER | ISOLATING_NAMESPACES);
    cgroup_join();
    namespaces_map(uid, gid);
    namespaces_configure();
    root_enter(root_build("/"));
    if (setting(STEP_RUN)) helper_confine();
    break;
  case ROLE_BARE:
    guard_fork(0);
    cgroup_join();
    MUST(prctl(PR_SET_CHILD_SUBREAPER, 1), "adopt the tool's orphans");
    break;
  case ROLE_RUNTIME:
    /* First, since the runtime's own view of the cgroups will be read-only. */
    cgroup_pass();
    guard_fork(CLONE_NEWUSER | CLONE_NEWNS);
    cgroup_join();
    namespaces_map(uid, gid);
    root_build(setting(STEP_BUNDLE_ROOT));
    if (setting(STEP_FORBID_SET_ID)) policy_apply_to_runtime();
    break;
  case ROLE_JAILER:
    guard_fork(ISOLATING_NAMESPACES);
    cgroup_join();
    root_detach();
    root_build(setting(STEP_BUNDLE_ROOT));
    break;
  case ROLE_MACHINE:
    machine_enter();
    break;
  case ROLE_ENGINE:
    /* An engine's client has no guard, because only the engine can kill the container. */
    MUST(setsid(), "leave the host's session");
    break;
  case ROLE_GUEST:
    cgroup_join_passed();
    launched_enter();
    readback_check();
    break;
  }
}

int main(void) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  signal(SIGCHLD, SIG_DFL);
  /* A guest kernel passes this parameter of its command line as an environment variable. */
  const char *link = getenv("aegis_link");
  if (link && getpid() == 1) machine_boot(link);
  enum role role = setup_read();
  int own_proc = -1;
  if (setting(STEP_FORK_SERVER)) {
    own_proc = fork_server_enter();
  } else {
    enter(role);
  }
  if (setting(STEP_RUN)) helper_execute();
  /*
   * Unless the host's pids are shared, the sandbox is ended by kill(-1). That is safe only as pid 1
   * of its own namespace.
   */
  if (!setting(STEP_SHARED_HOST) && getpid() != 1) {
    errno = EPERM;
    fail("become the sandbox's first process");
  }
  network_open();
  if (own_proc >= 0) namespaces_separate_user(own_proc);
  privileges_set_init_apart();
  if (role == ROLE_GUEST) namespaces_renumber_user();
  launched_complete();
  privileges_drop();
  /* This closes /proc/PID/fd and /proc/PID/mem, and so the channel, to the tool. */
  MUST(prctl(PR_SET_DUMPABLE, 0), "make the init untraceable");
  relay(tool_start(meter_start()));
}

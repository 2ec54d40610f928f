/* Puts the sandbox into the cgroups that the host made for it. */
#include "init.h"

#include <linux/magic.h>
#include <linux/sched.h>
#include <sys/eventfd.h>
#include <sys/vfs.h>

static bool cloned_into_cgroup;

/* Forks, if possible straight into a v2 cgroup: moving later waits for an RCU grace period. */
pid_t cgroup_clone(uint64_t namespaces) {
  const char *unified = setting(STEP_CGROUP2);
  int folder = unified ? open(unified, O_PATH | O_CLOEXEC) : -1;
  if (folder >= 0) {
    struct clone_args how = {.flags = namespaces | CLONE_INTO_CGROUP, /* Linux 5.7 */
                             .exit_signal = SIGCHLD,
                             .cgroup = (uint64_t)folder};
    pid_t child = (pid_t)syscall(SYS_clone3, &how, sizeof how);
    close(folder);
    cloned_into_cgroup = child >= 0;
    if (cloned_into_cgroup) return child;
  }
  return (pid_t)syscall(SYS_clone, namespaces | SIGCHLD, 0, 0, 0, 0);
}

void cgroup_join(void) {
  FOR_STEPS(step) {
    if (step->kind == STEP_CGROUP && !cloned_into_cgroup) {
      MUST(write_file(AT_FDCWD, step->first, "0"), "join the cgroup %s", step->first);
    }
  }
}

/*
 * Opens each cgroup's join file for the init inside a container, so that the runtime itself stays
 * outside the cgroup.
 */
void cgroup_pass(void) {
  int next = FIRST_PASSED_FD;
  FOR_STEPS(step) {
    if (step->kind == STEP_PASS_CGROUP) {
      int fd = open(step->first, O_WRONLY | O_CLOEXEC);
      MUST(fd, "open the cgroup %s", step->first);
      MUST(fd == next ? fcntl(fd, F_SETFD, 0) : dup2(fd, next), "pass on a cgroup");
      next++;
    }
  }
}

void cgroup_join_passed(void) {
  for (int i = 0; i < (int)setting_number(STEP_PASSED_CGROUPS); i++) {
    struct statfs about;
    if (fstatfs(FIRST_PASSED_FD + i, &about) < 0 ||
        (about.f_type != CGROUP_SUPER_MAGIC && about.f_type != CGROUP2_SUPER_MAGIC)) {
      errno = EBADF;
      fail("apply the limits, since the rung's launcher did not pass on descriptor %d",
           FIRST_PASSED_FD + i);
    }
    MUST(write(FIRST_PASSED_FD + i, "0", 1), "join a cgroup from inside the container");
    close(FIRST_PASSED_FD + i);
  }
}

/* Takes the text of memory.events, or in version 1 of memory.oom_control. */
bool counts_oom_kill(const char *events) {
  const char *count = strstr(events, "oom_kill ");
  return count && atoll(count + strlen("oom_kill ")) > 0;
}

/*
 * Version 1 kills only one process at the limit. Returns an eventfd that becomes readable when that
 * happens, or -1.
 */
int cgroup_watch_memory(void) {
  const char *path = setting(STEP_WATCH_MEMORY);
  if (!path) return -1;
  int folder = open(path, O_PATH | O_CLOEXEC);
  int control = openat(folder, "memory.oom_control", O_RDONLY | O_CLOEXEC);
  int event = eventfd(0, EFD_CLOEXEC);
  char request[32];
  snprintf(request, sizeof request, "%d %d", event, control);
  MUST(write_file(folder, "cgroup.event_control", request), "watch the memory of %s", path);
  close(control);
  close(folder);
  return event;
}

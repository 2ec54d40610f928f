#include "init.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/*
 * Uses raw system calls, which affect only this thread. The FUSE threads stay root's, where the
 * tool cannot reach them.
 */
static void switch_user(uint64_t uid, uint64_t gid) {
  MUST(syscall(SYS_setresgid, gid, gid, gid), "take the tool's group");
  MUST(syscall(SYS_setresuid, uid, uid, uid), "become the tool's user");
}

/*
 * On an emulated kernel, a tracer can change a system call after the filter has allowed it. So there
 * the init takes another real user than the tool's, which keeps the tool's signals from it. Its
 * effective user stays, so it can still kill the tool.
 */
static bool init_stands_apart(void) {
  return setting(STEP_EMULATED_KERNEL) && setting(STEP_ALLOW_TRACE);
}

void privileges_set_init_apart(void) {
  if (init_stands_apart()) MUST(syscall(SYS_setresuid, 1, -1, 1), "give the init a user of its own");
}

/* For the init and the tool alike. With no new privileges, not even uid 0 regains any by exec. */
void privileges_drop(void) {
  MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "forbid new privileges");
  /* This needs CAP_SETPCAP. Without that, the line above has made the bounding set irrelevant. */
  for (unsigned long capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;) capability++;
  if (setting(STEP_BECOME)) switch_user(setting_number(STEP_UID), setting_number(STEP_GID));
  struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
  struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
  MUST(syscall(SYS_capset, &header, none), "drop capabilities");
}

static void limit(int resource, rlim_t soft, rlim_t hard) {
  MUST(setrlimit(resource, &(struct rlimit){soft, hard}), "set resource limit %d", resource);
}

/* gVisor would copy the address space for fork() before it looked at the limit. */
static bool can_fork(void) {
  pid_t child = vfork();
  if (child == 0) _exit(0);
  if (child > 0) waitpid(child, NULL, 0);
  return child > 0;
}

/*
 * RLIMIT_NPROC is ignored for the machine's root, whatever id it is mapped to, so check that the
 * limit stops a fork.
 */
static void limit_tasks(rlim_t count) {
  struct rlimit now;
  MUST(getrlimit(RLIMIT_NPROC, &now), "read the process limit");
  count = count < now.rlim_max ? count : now.rlim_max;
  limit(RLIMIT_NPROC, 1, count);
  if (can_fork()) {
    errno = EPERM;
    fail("limit processes without a cgroup");
  }
  limit(RLIMIT_NPROC, count, count);
}

/* For the tool alone. */
void privileges_limit(void) {
  /* Exactly 1 also keeps the kernel from piping a dump to a handler that runs on the host. */
  struct rlimit core;
  MUST(getrlimit(RLIMIT_CORE, &core), "read the core limit");
  limit(RLIMIT_CORE, core.rlim_max > 0, core.rlim_max > 0);
  uint64_t tasks = setting_number(STEP_TASKS);
  if (init_stands_apart()) {
    MUST(syscall(SYS_setresuid, geteuid(), -1, geteuid()), "become the tool's user");
    /* This process and the meter's thread were started under the init's user, and count there. */
    tasks -= setting(STEP_METER) ? 2 : 1;
  }
  if (setting(STEP_TASKS) && !readback_limits_tasks()) limit_tasks(tasks);
}

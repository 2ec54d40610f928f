/*
 * When the tool shares the host's namespaces, this handles the system calls that neither Landlock
 * nor seccomp can check: those aimed at a process, and changes to a file's mode, owner, times or
 * size. A path is copied once and the change is made here, so the tool cannot alter the path after
 * the check.
 */
#include "broker.h"

#include <limits.h>
#include <sys/stat.h>

/* Opens what the caller means by a descriptor and a path, of which either may be absent. */
static int resolve(const struct request *request, int folder, uint64_t address, int flags) {
  char path[PATH_MAX] = "";
  if (address) {
    ssize_t count = request_read(request, address, path, sizeof path);
    errno = EFAULT;
    if (count <= 0 || !memchr(path, 0, (size_t)count)) return -1;
    errno = ENOENT;
    if (!path[0] && !(flags & AT_EMPTY_PATH)) return -1;
  }
  return request_open(request, folder, path, flags);
}

static bool is_granted(const char *handle) {
  char path[PATH_MAX + 1] = "";
  if (readlink(handle, path, PATH_MAX) < 0) return false;
  FOR_STEPS(step) {
    size_t length = strlen(step->first);
    /* The second value marks a device. The tool may write to it, but not change its attributes. */
    if (step->kind == STEP_MAY_WRITE && !step->second[0] && !strncmp(path, step->first, length) &&
        (!path[length] || path[length] == '/')) {
      return true;
    }
  }
  return false;
}

enum change { MODE, OWNER, SIZE, TIMES };

static int change(const struct request *request, enum change what, int folder, uint64_t path,
                  int flags, const __u64 *values) {
  struct timespec times[2];
  if (what == TIMES && values[0] &&
      request_read(request, values[0], times, sizeof times) != sizeof times) {
    return -EFAULT;
  }
  int file = resolve(request, folder, path, flags);
  if (file < 0) return -errno;
  char handle[64];
  snprintf(handle, sizeof handle, "/proc/self/fd/%d", file);
  int result = -EPERM;
  if (request_is_waiting(request) && is_granted(handle)) {
    result = what == MODE    ? chmod(handle, (mode_t)values[0])
             : what == OWNER ? chown(handle, (uid_t)values[0], (gid_t)values[1])
             : what == SIZE  ? truncate(handle, (off_t)values[0])
                             : utimensat(AT_FDCWD, handle, values[0] ? times : NULL, 0);
    result = result < 0 ? -errno : 0;
  }
  close(file);
  return result;
}

static int check_target(pid_t pid) {
  return tool_owns(pid) ? PROCEED : -ESRCH;
}

/*
 * setpgid() is faked, so there is only one real process group. A signal to any other group goes to
 * its supposed leader alone.
 */
static int signal_group(const struct request *request, pid_t leader, pid_t group, int number) {
  if (group == 0) group = (pid_t)request->call.pid;
  if (group == leader) return PROCEED;
  if (!tool_owns(group)) return -ESRCH;
  return group == (pid_t)request->call.pid || kill(group, number) == 0 ? 0 : -errno;
}

int shared_host_answer(const struct request *request, pid_t leader) {
  const __u64 *args = request->call.data.args;
  int first = (int)args[0];
  switch (request->call.data.nr) {
    case SYS_fchmod: return change(request, MODE, first, 0, 0, args + 1);
    case SYS_fchmodat: return change(request, MODE, first, args[1], 0, args + 2);
    case SYS_fchown: return change(request, OWNER, first, 0, 0, args + 1);
    case SYS_fchownat: return change(request, OWNER, first, args[1], (int)args[4], args + 2);
    case SYS_truncate: return change(request, SIZE, AT_FDCWD, args[0], 0, args + 1);
    case SYS_utimensat: return change(request, TIMES, first, args[1], (int)args[3], args + 2);
#ifdef __x86_64__
    case SYS_chmod: return change(request, MODE, AT_FDCWD, args[0], 0, args + 1);
    case SYS_chown: return change(request, OWNER, AT_FDCWD, args[0], 0, args + 1);
    case SYS_lchown:
      return change(request, OWNER, AT_FDCWD, args[0], AT_SYMLINK_NOFOLLOW, args + 1);
#endif
    case SYS_ioprio_set:
    case SYS_setpriority: return check_target((pid_t)args[1]);
    case SYS_kill:
      if (first == INT_MIN) return -ESRCH;
      return first > 0 ? check_target(first) : signal_group(request, leader, -first, (int)args[1]);
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
    case SYS_prlimit64:
    case SYS_sched_setaffinity:
    case SYS_sched_setparam:
    case SYS_sched_setscheduler:
    case SYS_sched_setattr: return check_target(first);
    /* Any other call came here only to be reported. */
    default: return attempts_cover(request->call.data.nr) ? PROCEED : -EPERM;
  }
}

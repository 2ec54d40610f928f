/*
 * When the tool shares the host's namespaces, this handles the system calls that neither Landlock
 * nor seccomp can check: those aimed at a process, and changes to a file's mode, owner, times or
 * size. A path is copied once and the change is made here, so the tool cannot alter the path after
 * the check.
 */
#include "init.h"

#include <limits.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum { PROCEED = 1 };

struct request {
  int listener;
  struct seccomp_notif call;
};

static ssize_t read_tool_memory(const struct request *request, uint64_t address, void *to,
                                size_t size) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%u/mem", request->call.pid);
  int memory = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t count = pread(memory, to, size, (off_t)address);
  if (memory >= 0) close(memory);
  return count;
}

/* Opens what the caller means by a descriptor and a path, of which either may be absent. */
static int resolve(const struct request *request, int folder, uint64_t address, int flags) {
  char path[PATH_MAX] = "", start[64];
  if (address) {
    ssize_t count = read_tool_memory(request, address, path, sizeof path);
    errno = EFAULT;
    if (count <= 0 || !memchr(path, 0, (size_t)count)) return -1;
    errno = ENOENT;
    if (!path[0] && !(flags & AT_EMPTY_PATH)) return -1;
  }
  int taken = 0;
  bool by_number = sscanf(path, "/proc/self/fd/%9d%n", &folder, &taken) == 1 ||
                   sscanf(path, "/dev/fd/%9d%n", &folder, &taken) == 1;
  const char *rest = path + taken + (by_number ? strspn(path + taken, "/") : 0);
  if (!by_number && (folder == AT_FDCWD || path[0] == '/')) {
    snprintf(start, sizeof start, "/proc/%u/cwd", request->call.pid);
  } else {
    snprintf(start, sizeof start, "/proc/%u/fd/%d", request->call.pid, folder);
  }
  int base = open(start, O_PATH | O_CLOEXEC);
  if (base < 0 || !rest[0]) return base;
  /* Through /proc/PID/root, a granted name could be another file, in another mount namespace. */
  struct open_how how = {
      .flags = O_PATH | O_CLOEXEC | (flags & AT_SYMLINK_NOFOLLOW ? O_NOFOLLOW : 0),
      .resolve = RESOLVE_NO_MAGICLINKS};
  int file = (int)syscall(SYS_openat2, base, rest, &how, sizeof how);
  close(base);
  return file;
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
      read_tool_memory(request, values[0], times, sizeof times) != sizeof times) {
    return -EFAULT;
  }
  int file = resolve(request, folder, path, flags);
  if (file < 0) return -errno;
  char handle[64];
  snprintf(handle, sizeof handle, "/proc/self/fd/%d", file);
  int result = -EPERM;
  /* If the caller has died meanwhile, its pid may have been reused by another process. */
  if (ioctl(request->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->call.id) == 0 &&
      is_granted(handle)) {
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

static int handle(const struct request *request, pid_t leader) {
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
    case SYS_setpriority: return check_target((pid_t)args[1]);
    case SYS_kill:
      if (first == INT_MIN) return -ESRCH;
      return first > 0 ? check_target(first) : signal_group(request, leader, -first, (int)args[1]);
    default: return check_target(first);
  }
}

void broker_answer(int listener, pid_t leader) {
  struct request request = {.listener = listener};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request.call) < 0) return;
  int result = handle(&request, leader);
  struct seccomp_notif_resp answer = {
      .id = request.call.id,
      .error = result == PROCEED ? 0 : result,
      .flags = result == PROCEED ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
  ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

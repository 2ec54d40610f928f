/*
 * The broker answers the system calls that the seccomp filter passes to the init, because the
 * filter can neither read memory nor give a result. The thread that made the call waits meanwhile.
 */
#include "broker.h"

#include <linux/openat2.h>
#include <sys/ioctl.h>

static int open_memory(const struct request *request, int mode) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%u/mem", request->call.pid);
  return open(path, mode | O_CLOEXEC);
}

/* If the caller has died, its pid may have been reused. So ask this after each use of the pid. */
bool request_is_waiting(const struct request *request) {
  return ioctl(request->listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &request->call.id) == 0;
}

ssize_t request_read(const struct request *request, uint64_t address, void *to, size_t size) {
  int memory = open_memory(request, O_RDONLY);
  ssize_t count = pread(memory, to, size, (off_t)address);
  if (memory >= 0) close(memory);
  return count;
}

/* /proc is read-only in a sandbox. With the host's /proc, a descriptor keeps out a reused pid. */
bool request_write(const struct request *request, uint64_t address, const void *from, size_t size) {
  if (setting(STEP_SHARED_HOST)) {
    int memory = open_memory(request, O_WRONLY);
    bool written = memory >= 0 && request_is_waiting(request) &&
                   pwrite(memory, from, size, (off_t)address) == (ssize_t)size;
    if (memory >= 0) close(memory);
    return written;
  }
  struct iovec here = {(void *)from, size}, there = {(void *)(uintptr_t)address, size};
  return request_is_waiting(request) &&
         syscall(SYS_process_vm_writev, request->call.pid, &here, 1, &there, 1, 0) == (long)size;
}

/* Opens, with O_PATH, what the caller means by a descriptor and a path, which may be empty. */
int request_open(const struct request *request, int folder, const char *path, int flags) {
  char start[64];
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

/* Returns a duplicate of one of the caller's descriptors. */
int request_descriptor(const struct request *request, int fd) {
  char path[64], status[1024];
  snprintf(path, sizeof path, "/proc/%u/status", request->call.pid);
  read_file(path, status, sizeof status);
  const char *group = strstr(status, "\nTgid:");
  int process = (int)syscall(SYS_pidfd_open, group ? atoi(group + strlen("\nTgid:")) : 0, 0);
  if (process < 0) return -1;
  errno = ESRCH;
  int copy = request_is_waiting(request) ? (int)syscall(SYS_pidfd_getfd, process, fd, 0) : -1;
  close(process);
  return copy;
}

void broker_reply(const struct request *request, int result) {
  struct seccomp_notif_resp answer = {
      .id = request->call.id,
      .val = result == PROCEED || result < 0 ? 0 : result,
      .error = result < 0 ? result : 0,
      .flags = result == PROCEED ? SECCOMP_USER_NOTIF_FLAG_CONTINUE : 0};
  ioctl(request->listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
}

static int handle(const struct request *request, pid_t leader) {
  if (setting(STEP_REPORT_ATTEMPTS)) attempts_report(request);
  bool is_network = request->call.data.nr == SYS_socket || request->call.data.nr == SYS_connect;
  if (is_network && setting(STEP_LOOPBACK_ONLY)) return loopback_answer(request);
  switch (request->call.data.nr) {
  case SYS_sysinfo:
  case SYS_sched_getaffinity: return shown_limits_answer(request);
  case SYS_connect: return connect_is_brokered() ? connect_answer(request) : PROCEED;
  default: return setting(STEP_SHARED_HOST) ? shared_host_answer(request, leader) : PROCEED;
  }
}

void broker_answer(int listener, pid_t leader) {
  struct request request = {.listener = listener};
  if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request.call) < 0) return;
  int result = handle(&request, leader);
  if (result != PENDING) broker_reply(&request, result);
}

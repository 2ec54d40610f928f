/*
 * Reports each file and endpoint that the tool names in a system call. It only watches: the call then
 * goes on, and the mounts, Landlock and the host decide on it as always.
 */
#include "broker.h"
#include "filter.h"

#include <limits.h>
#include <netinet/in.h>
#include <sys/socket.h>

enum { IN_CWD = -1, NO_FLAGS = -1 };
enum {
  EXAMINES = 1 << ATTEMPT_EXAMINE,
  READS = 1 << ATTEMPT_READ,
  WRITES = 1 << ATTEMPT_WRITE,
  CREATES = 1 << ATTEMPT_CREATE,
  REMOVES = 1 << ATTEMPT_REMOVE,
};

/* Which arguments of a call name a file. For open(), the flags tell what it does with the file. */
static const struct use {
  short call, folder, path, flags, kinds;
} USES[] = {
    {SYS_openat, 0, 1, 2, 0},
    {SYS_execve, IN_CWD, 0, NO_FLAGS, READS},
    {SYS_execveat, 0, 1, NO_FLAGS, READS},
    {SYS_newfstatat, 0, 1, NO_FLAGS, EXAMINES},
    {SYS_statx, 0, 1, NO_FLAGS, EXAMINES},
    {SYS_faccessat, 0, 1, NO_FLAGS, EXAMINES},
    {SYS_faccessat2, 0, 1, NO_FLAGS, EXAMINES},
    {SYS_readlinkat, 0, 1, NO_FLAGS, EXAMINES},
    {SYS_chdir, IN_CWD, 0, NO_FLAGS, EXAMINES},
    {SYS_truncate, IN_CWD, 0, NO_FLAGS, WRITES},
    {SYS_fchmodat, 0, 1, NO_FLAGS, WRITES},
    {SYS_utimensat, 0, 1, NO_FLAGS, WRITES},
    {SYS_mkdirat, 0, 1, NO_FLAGS, CREATES},
    {SYS_mknodat, 0, 1, NO_FLAGS, CREATES},
    {SYS_symlinkat, 1, 2, NO_FLAGS, CREATES},
    {SYS_linkat, 2, 3, NO_FLAGS, CREATES},
    {SYS_unlinkat, 0, 1, NO_FLAGS, REMOVES},
    {SYS_renameat, 0, 1, NO_FLAGS, REMOVES},
    {SYS_renameat, 2, 3, NO_FLAGS, CREATES | REMOVES},
    {SYS_renameat2, 0, 1, NO_FLAGS, REMOVES},
    {SYS_renameat2, 2, 3, NO_FLAGS, CREATES | REMOVES},
#ifdef __x86_64__
    {SYS_open, IN_CWD, 0, 1, 0},
    {SYS_creat, IN_CWD, 0, NO_FLAGS, CREATES | WRITES},
    {SYS_stat, IN_CWD, 0, NO_FLAGS, EXAMINES},
    {SYS_lstat, IN_CWD, 0, NO_FLAGS, EXAMINES},
    {SYS_access, IN_CWD, 0, NO_FLAGS, EXAMINES},
    {SYS_readlink, IN_CWD, 0, NO_FLAGS, EXAMINES},
    {SYS_chmod, IN_CWD, 0, NO_FLAGS, WRITES},
    {SYS_mkdir, IN_CWD, 0, NO_FLAGS, CREATES},
    {SYS_symlink, IN_CWD, 1, NO_FLAGS, CREATES},
    {SYS_link, IN_CWD, 1, NO_FLAGS, CREATES},
    {SYS_unlink, IN_CWD, 0, NO_FLAGS, REMOVES},
    {SYS_rmdir, IN_CWD, 0, NO_FLAGS, REMOVES},
    {SYS_rename, IN_CWD, 0, NO_FLAGS, REMOVES},
    {SYS_rename, IN_CWD, 1, NO_FLAGS, CREATES | REMOVES},
#endif
};

/* These rules must come after all that deny, since the broker lets these calls go on. */
void attempts_add_rules(void) {
  for (size_t i = 0; i < COUNT(USES); i++) RULE(USES[i].call, SECCOMP_RET_USER_NOTIF);
  RULE(SYS_connect, SECCOMP_RET_USER_NOTIF);
}

bool attempts_cover(int call) {
  for (size_t i = 0; i < COUNT(USES); i++) {
    if (USES[i].call == call) return setting(STEP_REPORT_ATTEMPTS);
  }
  return false;
}

static int kinds_of_open(int flags) {
  if (flags & O_PATH) return EXAMINES;
  if ((flags & O_TMPFILE) == O_TMPFILE) return WRITES;
  int kinds = (flags & O_ACCMODE) == O_RDONLY ? READS : WRITES;
  return flags & O_CREAT ? kinds | CREATES : kinds;
}

static void report_file(const struct request *request, const struct use *use) {
  const __u64 *args = request->call.data.args;
  char name[PATH_MAX], path[MAX_ATTEMPT] = "";
  ssize_t count = request_read(request, args[use->path], name, sizeof name);
  if (count <= 0 || !name[0] || !memchr(name, 0, (size_t)count)) return;
  if (name[0] != '/') {
    int folder = use->folder == IN_CWD ? AT_FDCWD : (int)args[use->folder];
    char link[64];
    if (folder == AT_FDCWD) {
      snprintf(link, sizeof link, "/proc/%u/cwd", request->call.pid);
    } else {
      snprintf(link, sizeof link, "/proc/%u/fd/%d", request->call.pid, folder);
    }
    if (readlink(link, path, PATH_MAX - 1) < 0 || path[0] != '/') return;
    strcat(path, "/");
  }
  strcat(path, name);
  int kinds = use->flags == NO_FLAGS ? use->kinds : kinds_of_open((int)args[use->flags]);
  for (int kind = 0; kinds >> kind; kind++) {
    if (kinds >> kind & 1) channel_send(FRAME_ATTEMPT, kind, path, (uint32_t)strlen(path));
  }
}

/* Resolvers connect datagram sockets only to learn a route, so those are left out. */
static void report_connection(const struct request *request) {
  const __u64 *args = request->call.data.args;
  union socket_address address = {0};
  size_t size = (socklen_t)args[2] < sizeof address ? (socklen_t)args[2] : sizeof address;
  if (request_read(request, args[1], &address, size) < 0) return;
  if (address.any.sa_family != AF_INET && address.any.sa_family != AF_INET6) return;
  int type = SOCK_STREAM, socket = request_descriptor(request, (int)args[0]);
  if (socket >= 0) {
    getsockopt(socket, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type});
    close(socket);
  }
  if (type == SOCK_STREAM) network_send_address(FRAME_ATTEMPT, ATTEMPT_CONNECT, &address);
}

void attempts_report(const struct request *request) {
  if (request->call.data.nr == SYS_connect) report_connection(request);
  for (size_t i = 0; i < COUNT(USES); i++) {
    if (USES[i].call == request->call.data.nr) report_file(request, &USES[i]);
  }
}

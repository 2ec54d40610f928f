/*
 * Compares this process with the daemon. A sandbox inherits from the process that starts it, so a
 * caller under any restriction that the daemon lacks would escape it through the daemon. What
 * cannot be read counts as a difference.
 */
#include "client.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { MAX_TEXT = 16384, IOPRIO_OF_PROCESS = 1 };

static const struct {
  const char *field, *name;
} STATUS_FIELDS[] = {
    {"\nUid:", "user"},
    {"\nGid:", "group"},
    {"\nGroups:", "set of groups"},
    {"\nUmask:", "umask"},
    {"\nCapInh:", "set of capabilities"},
    {"\nCapPrm:", "set of capabilities"},
    {"\nCapEff:", "set of capabilities"},
    {"\nCapBnd:", "set of capabilities"},
    {"\nCapAmb:", "set of capabilities"},
    {"\nNoNewPrivs:", "no_new_privs flag"},
    {"\nSeccomp:", "seccomp filter"},
    {"\nSeccomp_filters:", "seccomp filter"},
    {"\nTracerPid:", "tracer"},
    {"\nCpus_allowed:", "set of processors"},
    {"\nMems_allowed:", "set of memory nodes"},
    {"\nSpeculation_Store_Bypass:", "speculation setting"},
    {"\nSpeculationIndirectBranch:", "speculation setting"},
};

/* Reading the daemon's links needs the right to trace it, which a process under Landlock lacks. */
static const struct {
  const char *file, *name;
  bool is_link;
} FILES[] = {
    {"ns/mnt", "mount namespace", true},
    {"ns/user", "user namespace", true},
    {"ns/net", "network namespace", true},
    {"ns/pid", "pid namespace", true},
    {"ns/pid_for_children", "pid namespace", true},
    {"ns/ipc", "IPC namespace", true},
    {"ns/uts", "UTS namespace", true},
    {"ns/cgroup", "cgroup namespace", true},
    {"ns/time_for_children", "time namespace", true},
    {"cgroup", "cgroup", false},
    {"attr/current", "security label", false},
    {"oom_score_adj", "OOM score", false},
};

/* Returns 0 or an errno. */
static int read_text(int folder, const char *name, bool is_link, char text[MAX_TEXT]) {
  int file = is_link ? -1 : openat(folder, name, O_RDONLY | O_CLOEXEC);
  ssize_t length = is_link ? readlinkat(folder, name, text, MAX_TEXT) : file < 0 ? -1 : read(file, text, MAX_TEXT);
  int error = length < 0 ? errno : length == MAX_TEXT ? EFBIG : 0;
  if (file >= 0) close(file);
  text[error ? 0 : length] = '\0';
  return error;
}

static bool have_same_file(int own, int other, const char *name, bool is_link) {
  char ours[MAX_TEXT], theirs[MAX_TEXT];
  int error = read_text(own, name, is_link, ours);
  /* A kernel that was built without the feature gives one of these errors to both. */
  return (!error || error == ENOENT || error == EINVAL) && error == read_text(other, name, is_link, theirs) &&
         !strcmp(ours, theirs);
}

static bool have_same_field(const char *one, const char *other, const char *field) {
  one = strstr(one, field);
  other = strstr(other, field);
  return one && other ? !strncmp(one, other, strcspn(one + 1, "\n") + 2) : one == other;
}

/*
 * The kernel shows only how many filters a process has. Filters are inherited and never removed, so
 * a process with as many as process 1 has only those of its container.
 */
static bool has_filter_of_its_own(const char *status) {
  char first[MAX_TEXT];
  if (!strstr(status, "\nSeccomp:") || strstr(status, "\nSeccomp:\t0\n")) return false;
  return !strstr(status, "\nSeccomp_filters:") || read_text(AT_FDCWD, "/proc/1/status", false, first) ||
         !have_same_field(status, first, "\nSeccomp_filters:");
}

static const char *status_difference(int own, int other) {
  char ours[MAX_TEXT], theirs[MAX_TEXT];
  if (read_text(own, "status", false, ours) || read_text(other, "status", false, theirs)) return "view of /proc";
  if (strstr(theirs, "\nState:\tT")) return "state, since it has been suspended";
  for (size_t i = 0; i < COUNT(STATUS_FIELDS); i++) {
    if (!have_same_field(ours, theirs, STATUS_FIELDS[i].field)) return STATUS_FIELDS[i].name;
  }
  return has_filter_of_its_own(ours) ? "seccomp filter" : NULL;
}

static bool have_same_limits(pid_t daemon) {
  for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
    struct rlimit ours, theirs;
    if (prlimit(0, resource, NULL, &ours) || prlimit(daemon, resource, NULL, &theirs)) return false;
    /* Every JVM raises its soft limit on descriptors to the hard one. */
    if (ours.rlim_max != theirs.rlim_max || (resource != RLIMIT_NOFILE && ours.rlim_cur != theirs.rlim_cur)) {
      return false;
    }
  }
  return true;
}

static bool have_same_priority(pid_t daemon) {
  return getpriority(PRIO_PROCESS, 0) == getpriority(PRIO_PROCESS, (id_t)daemon) &&
         sched_getscheduler(0) == sched_getscheduler(daemon) &&
         syscall(SYS_ioprio_get, IOPRIO_OF_PROCESS, 0) == syscall(SYS_ioprio_get, IOPRIO_OF_PROCESS, daemon);
}

/* A bind mount of the root is the same inode, so the mounts are compared too. */
static bool have_same_root(int own, int other) {
  struct statx ours = {0}, theirs = {0};
  return !statx(own, "root", 0, STATX_INO | STATX_MNT_ID, &ours) &&
         !statx(other, "root", 0, STATX_INO | STATX_MNT_ID, &theirs) && ours.stx_mnt_id == theirs.stx_mnt_id &&
         ours.stx_ino == theirs.stx_ino && ours.stx_dev_major == theirs.stx_dev_major &&
         ours.stx_dev_minor == theirs.stx_dev_minor;
}

const char *difference_from(pid_t daemon) {
  char text[MAX_TEXT];
  /* The daemon's pid means nothing in the /proc of another pid namespace. */
  if (daemon <= 0 || read_text(AT_FDCWD, "/proc/self", true, text) || atoi(text) != getpid()) return "pid namespace";
  snprintf(text, sizeof text, "/proc/%d", daemon);
  int own = open("/proc/self", O_PATH | O_CLOEXEC), other = open(text, O_PATH | O_CLOEXEC);
  const char *difference = status_difference(own, other);
  if (difference) return difference;
  if (read_text(other, "root", true, text)) return "Landlock domain or user namespace";
  for (size_t i = 0; i < COUNT(FILES); i++) {
    if (!have_same_file(own, other, FILES[i].file, FILES[i].is_link)) return FILES[i].name;
  }
  if (!have_same_root(own, other)) return "root folder";
  if (!have_same_limits(daemon)) return "set of resource limits";
  return have_same_priority(daemon) ? NULL : "scheduling priority";
}

/* The constants are written out, since the kernel that runs this may be newer than the headers. */
#include "init.h"

#include <sys/stat.h>

/* A test builds with a lower value, to take the paths of older kernels. */
#ifndef MAX_LANDLOCK_ABI
#define MAX_LANDLOCK_ABI 9
#endif

enum {
  LANDLOCK_CREATE_RULESET_VERSION = 1,
  LANDLOCK_RULE_PATH_BENEATH = 1,
  LANDLOCK_ACCESS_FS_EXECUTE = 1 << 0,
  LANDLOCK_ACCESS_FS_WRITE_FILE = 1 << 1,
  LANDLOCK_ACCESS_FS_READ_FILE = 1 << 2,
  LANDLOCK_ACCESS_FS_READ_DIR = 1 << 3,
  LANDLOCK_ACCESS_FS_MAKE_CHAR = 1 << 6,
  LANDLOCK_ACCESS_FS_MAKE_BLOCK = 1 << 11,
  LANDLOCK_ACCESS_FS_REFER = 1 << 13,           /* ABI 2, Linux 5.19 */
  LANDLOCK_ACCESS_FS_TRUNCATE = 1 << 14,        /* ABI 3, Linux 6.2 */
  LANDLOCK_ACCESS_FS_RESOLVE_UNIX = 1 << 16,    /* ABI 9 */
  LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET = 1 << 0, /* ABI 6, Linux 6.12 */
  LANDLOCK_SCOPE_SIGNAL = 1 << 1,
};

enum {
  READING = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
  FILE_RIGHTS = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE |
             LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_TRUNCATE,
  /* Sockets that the tool made itself need no right to resolve. */
  NEVER_GRANTED = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK |
          LANDLOCK_ACCESS_FS_RESOLVE_UNIX,
};

/* Returns the version in use, or 0. Version 1 would forbid moving a file to another folder. */
int landlock_abi(void) {
  static long abi;
  if (!abi) abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return abi < 2 ? 0 : abi > MAX_LANDLOCK_ABI ? MAX_LANDLOCK_ABI : (int)abi;
}

static void allow(int ruleset, int file, const char *path, uint64_t rights) {
  struct stat kind;
  MUST(file, errno == ELOOP ? "show %s, which has been replaced by a link" : "show %s", path);
  MUST(fstat(file, &kind), "examine %s", path);
  struct __attribute__((packed)) {
    uint64_t allowed_access;
    int32_t parent_fd;
  } rule = {S_ISDIR(kind.st_mode) ? rights : rights & FILE_RIGHTS, file};
  MUST_AS(ERROR_LANDLOCK,
          syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0),
          "add a Landlock rule for %s", path);
  close(file);
}

/*
 * When the tool shares the host's namespaces, Landlock alone protects the files. Otherwise it backs
 * up the mounts.
 */
void landlock_apply(void) {
  bool shared = setting(STEP_SHARED_HOST);
  int abi = landlock_abi();
  if (setting(STEP_OWN_KERNEL)) return;
  if (!abi) {
    errno = EOPNOTSUPP;
    if (shared) fail_as(ERROR_LANDLOCK, "use Landlock");
    return;
  }
  struct {
    uint64_t handled_access_fs, handled_access_net, scoped;
  } how = {(LANDLOCK_ACCESS_FS_REFER << 1) - 1, 0, 0};
  if (abi >= 3) how.handled_access_fs |= LANDLOCK_ACCESS_FS_TRUNCATE;
  if (abi >= 6) how.scoped = LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | LANDLOCK_SCOPE_SIGNAL;
  if (abi >= 9) how.handled_access_fs |= LANDLOCK_ACCESS_FS_RESOLVE_UNIX;
  int ruleset = (int)syscall(SYS_landlock_create_ruleset, &how, sizeof how, 0);
  MUST_AS(ERROR_LANDLOCK, ruleset, "create a Landlock ruleset");
  FOR_STEPS(step) {
    if (step->kind == STEP_MAY_READ || step->kind == STEP_MAY_WRITE) {
      const char *path = step->first;
      /* Opened for writing, /dev/zero gives shared memory that no sample would show. */
      bool reading =
          step->kind == STEP_MAY_READ || (!strcmp(path, "/dev/zero") && meter_is_strict());
      allow(ruleset, shared ? open_without_links(AT_FDCWD, path) : open(path, O_PATH | O_CLOEXEC),
            path, reading ? READING : how.handled_access_fs & ~(uint64_t)NEVER_GRANTED);
    } else if (step->kind == STEP_MAY_CONNECT && abi >= 9) {
      allow(ruleset, open(step->first, O_PATH | O_CLOEXEC), step->first,
            LANDLOCK_ACCESS_FS_RESOLVE_UNIX);
    }
  }
  if (shared) allow(ruleset, open("/proc/self", O_PATH | O_CLOEXEC), "/proc/self", READING);
  MUST_AS(ERROR_LANDLOCK, syscall(SYS_landlock_restrict_self, ruleset, 0), "enforce Landlock");
  close(ruleset);
}

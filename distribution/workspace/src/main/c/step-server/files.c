/* Reads and writes a file with the tool's rights, whichever programs the sandbox has. */
#include "server.h"

#include <limits.h>
#include <sys/stat.h>

static int fail(const char *why) {
  fputs(why ? why : strerror(errno), stderr);
  return 1;
}

static char *with_home(const char *path) {
  char *whole;
  bool in_home = path[0] == '~' && (path[1] == '/' || !path[1]) && getenv("HOME");
  if (asprintf(&whole, "%s%s", in_home ? getenv("HOME") : "", path + in_home) < 0) exit(1);
  return whole;
}

static bool transfer(int from, int to) {
  static char chunk[MAX_DATA];
  ssize_t count;
  while ((count = read(from, chunk, sizeof chunk)) > 0) {
    if (!write_fully(to, chunk, (size_t)count)) return false;
  }
  return count == 0;
}

int file_read(const char *path) {
  int file = open(with_home(path), O_RDONLY | O_NONBLOCK);
  struct stat kind;
  if (file < 0 || fstat(file, &kind) < 0) return fail(NULL);
  if (!S_ISREG(kind.st_mode)) return fail(S_ISDIR(kind.st_mode) ? "It is a folder" : "It is no ordinary file");
  return transfer(file, 1) ? 0 : fail(NULL);
}

/* Replaces the file in one step where it can, so that a full disk leaves the old content. */
int file_write(const char *named) {
  char *path = with_home(named), temporary[PATH_MAX + 32];
  for (char *slash = path; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0777);
  }
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (exists && !S_ISREG(old.st_mode)) return fail(S_ISDIR(old.st_mode) ? "It is a folder" : "It is no ordinary file");
  if (exists && access(path, W_OK) < 0) return fail(NULL);
  char *real = exists && old.st_nlink == 1 ? realpath(path, NULL) : NULL;
  int file = -1;
  if (real) {
    snprintf(temporary, sizeof temporary, "%.*s/.write-XXXXXX", (int)(strrchr(real, '/') - real), real);
    file = mkstemp(temporary);
    if (file < 0 && (errno == ENOSPC || errno == EDQUOT)) return fail(NULL);
  }
  if (file < 0) {
    file = open(path, O_WRONLY | O_CREAT, 0666);
    bool done = file >= 0 && transfer(0, file) && ftruncate(file, lseek(file, 0, SEEK_CUR)) == 0;
    return done && close(file) == 0 ? 0 : fail(NULL);
  }
  bool done = transfer(0, file) && fchmod(file, old.st_mode & 0777) == 0;
  if (done && rename(temporary, real) == 0) return 0;
  int error = errno;
  unlink(temporary);
  /* A file that is granted by itself is a mount point, which cannot be replaced. */
  if (done && error == EBUSY) {
    int target = open(real, O_WRONLY | O_TRUNC);
    if (target >= 0 && lseek(file, 0, SEEK_SET) == 0 && transfer(file, target)) return 0;
    error = errno;
  }
  return fail(strerror(error));
}

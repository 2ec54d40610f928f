/* Opens the caller's own pty in place of /dev/tty, and notices each new master. */
#include "terminal.h"

#include <pty.h>
#include <stdarg.h>
#include <stdlib.h>

WRAP(openat)
WRAP(fopen)
WRAP(openpty)
WRAP(forkpty)
WRAP(posix_openpt)

/* Only a process's controlling terminal tells it the foreground process group. */
static const char *own_terminal(const char *path, char name[static 32]) {
  if (!path || strcmp(path, "/dev/tty")) return path;
  int cause = errno;
  for (int number = 0; number < MAX_PTYS && path != name; number++) {
    snprintf(name, 32, "/dev/pts/%d", number);
    int fd = NEXT(openat)(AT_FDCWD, name, O_RDONLY | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) continue;
    pid_t group;
    if (ioctl(fd, TIOCGPGRP, &group) == 0) path = name;
    close(fd);
  }
  errno = cause;
  return path;
}

static int open_file(int folder, const char *path, int flags, va_list rest) {
  mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
  char name[32];
  int fd = NEXT(openat)(folder, own_terminal(path, name), flags, mode);
  if (fd >= 0 && !strcmp(path, "/dev/ptmx")) watch_master(fd, false);
  if (fd < 0 && errno == EIO && !strcmp(path, "/dev/tty")) errno = ENXIO;
  return fd;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_file(AT_FDCWD, path, flags, rest);
  va_end(rest);
  return fd;
}

int openat(int folder, const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int fd = open_file(folder, path, flags, rest);
  va_end(rest);
  return fd;
}

FILE *fopen(const char *path, const char *mode) {
  char name[32];
  return NEXT(fopen)(own_terminal(path, name), mode);
}

/* On a 64-bit machine, each of these is the same function. */
int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int openat64(int folder, const char *path, int flags, ...) __attribute__((alias("openat")));
FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));

int posix_openpt(int flags) {
  int master = NEXT(posix_openpt)(flags);
  if (master >= 0) watch_master(master, false);
  return master;
}

int openpty(int *master, int *other, char *name, const struct termios *modes,
            const struct winsize *size) {
  int result = NEXT(openpty)(master, other, name, modes, size);
  if (result == 0) watch_master(*master, true);
  return result;
}

int forkpty(int *master, char *name, const struct termios *modes, const struct winsize *size) {
  int child = NEXT(forkpty)(master, name, modes, size);
  if (child > 0) watch_master(*master, true);
  return child;
}

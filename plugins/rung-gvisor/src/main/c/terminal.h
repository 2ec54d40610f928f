/* Old releases of gVisor cannot open /dev/tty, and never tell a pty's master of a hang-up. */
#ifndef AEGIS_TERMINAL_H
#define AEGIS_TERMINAL_H

#undef _FORTIFY_SOURCE
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MAX_PTYS = 64 };

/* NEXT(name) is the C library's own function. It is looked up when this library is loaded. */
#define NEXT(name) find_##name()
#define WRAP(name) \
  static __typeof__(name) *find_##name(void) { \
    static __typeof__(name) *found; \
    if (!found) found = dlsym(RTLD_NEXT, #name); \
    return found; \
  } \
  __attribute__((constructor)) static void load_##name(void) { find_##name(); }

/* Tells hangup.c that this process has a master, and whether its other end has been opened. */
__attribute__((visibility("hidden"))) void watch_master(int master, bool was_opened);

#endif

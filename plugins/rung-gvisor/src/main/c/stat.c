/*
 * Old releases of gVisor refuse AT_NO_AUTOMOUNT, which ls and stat pass. It has no effect there, so
 * it is removed.
 */
#define _GNU_SOURCE
#include <linux/fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

int statx(int folder, const char *path, int flags, unsigned mask, void *result) {
  return (int)syscall(SYS_statx, folder, path, flags & ~AT_NO_AUTOMOUNT, mask, result);
}

int fstatat(int folder, const char *path, void *result, int flags) {
  return (int)syscall(SYS_newfstatat, folder, path, result, flags & ~AT_NO_AUTOMOUNT);
}

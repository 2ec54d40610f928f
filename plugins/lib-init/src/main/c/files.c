#include "init.h"

#include <dirent.h>
#include <linux/openat2.h>

/*
 * The host has resolved every link already, so a link that is there now was swapped in since. Needs
 * Linux 5.6.
 */
int open_without_links(int folder, const char *path) {
  struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  return (int)syscall(SYS_openat2, folder, path, &how, sizeof how);
}

int write_file(int folder, const char *path, const char *text) {
  int fd = openat(folder, path, O_WRONLY | O_CLOEXEC);
  if (fd < 0) return -1;
  ssize_t count = write(fd, text, strlen(text));
  close(fd);
  return count < 0 ? -1 : 0;
}

/* Reads the start of a file of /proc, as a string that is empty on failure. */
ssize_t read_file(const char *path, char *text, size_t size) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t count = fd < 0 ? -1 : read(fd, text, size - 1);
  if (fd >= 0) close(fd);
  text[count < 0 ? 0 : count] = 0;
  return count;
}

void for_each_process(void (*visit)(pid_t pid, void *data), void *data) {
  DIR *all = opendir("/proc");
  if (!all) fail("list /proc");
  for (struct dirent *entry; (entry = readdir(all));) {
    pid_t pid = atoi(entry->d_name);
    if (pid > 0) visit(pid, data);
  }
  closedir(all);
}

/*
 * On Linux, a pty's master fails with EIO once nobody has the other end open. For a process that has
 * made a pty, read(), poll() and select() wait in slices here, and look for such a process between
 * them. Every other process goes straight to the C library.
 */
#include "terminal.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/select.h>

enum { SLICE_MS = 50 };

WRAP(read)
WRAP(poll)
WRAP(select)

static bool has_master, was_opened[MAX_PTYS];

/* Returns the pty's number if this is its master, and otherwise -1. Both ends know the number. */
static int master_number(int fd) {
  char link[32], target[32] = "";
  unsigned number;
  int cause = errno;
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  bool is_master = ioctl(fd, TIOCGPTN, &number) == 0 && number < MAX_PTYS &&
                   readlink(link, target, sizeof target - 1) > 0 && strstr(target, "ptmx");
  errno = cause;
  return is_master ? (int)number : -1;
}

void watch_master(int master, bool opened) {
  int number = master_number(master);
  if (number < 0) return;
  has_master = true;
  was_opened[number] = opened;
}

/* A process that keeps its descriptors secret may hold the file. */
static bool holds(int pid, const char *file) {
  char path[32], target[32];
  snprintf(path, sizeof path, "/proc/%d/fd", pid);
  DIR *open_files = opendir(path);
  if (!open_files) return errno == EACCES;
  bool found = false;
  for (struct dirent *entry; !found && (entry = readdir(open_files));) {
    ssize_t length = readlinkat(dirfd(open_files), entry->d_name, target, sizeof target);
    found = length == (ssize_t)strlen(file) && !memcmp(target, file, (size_t)length);
  }
  closedir(open_files);
  return found;
}

static bool has_hung_up(int fd) {
  int number = master_number(fd), cause = errno;
  DIR *processes = number < 0 ? NULL : opendir("/proc");
  if (!processes) return false;
  char file[32];
  snprintf(file, sizeof file, "/dev/pts/%d", number);
  bool is_open = false;
  for (struct dirent *entry; !is_open && (entry = readdir(processes));) {
    is_open = atoi(entry->d_name) > 1 && holds(atoi(entry->d_name), file);
  }
  closedir(processes);
  errno = cause;
  was_opened[number] |= is_open;
  return was_opened[number] && !is_open;
}

static bool is_readable(int fd, int ms) {
  return NEXT(poll)(&(struct pollfd){fd, POLLIN, 0}, 1, ms) > 0;
}

ssize_t read(int fd, void *bytes, size_t size) {
  int number = has_master ? master_number(fd) : -1;
  if (number < 0) return NEXT(read)(fd, bytes, size);
  bool waits = !(fcntl(fd, F_GETFL) & O_NONBLOCK);
  for (int ms = 0; (errno = 0, !is_readable(fd, ms)); ms = SLICE_MS) {
    if (errno == EINTR) return -1;
    /* The last output may have come just before the hang-up. */
    if (has_hung_up(fd) && !is_readable(fd, 0)) return errno = EIO, -1;
    if (!waits) break;
  }
  ssize_t count = NEXT(read)(fd, bytes, size);
  was_opened[number] |= count > 0;
  return count;
}

int poll(struct pollfd *events, nfds_t count, int ms) {
  if (!has_master) return NEXT(poll)(events, count, ms);
  for (;; ms -= ms < 0 ? 0 : SLICE_MS) {
    bool is_last = ms >= 0 && ms <= SLICE_MS;
    int ready = NEXT(poll)(events, count, is_last ? ms : SLICE_MS);
    if (ready) return ready;
    for (nfds_t i = 0; i < count; i++) {
      if (!has_hung_up(events[i].fd)) continue;
      events[i].revents = (short)(POLLHUP | (is_readable(events[i].fd, 0) ? POLLIN : 0));
      ready++;
    }
    if (ready || is_last) return ready;
  }
}

int select(int count, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *left) {
  if (!has_master || !reads || count < 0 || count > FD_SETSIZE) {
    return NEXT(select)(count, reads, writes, errors, left);
  }
  fd_set *sets[] = {reads, writes, errors}, asked[3];
  size_t size = ((size_t)count + NFDBITS - 1) / NFDBITS * sizeof(fd_mask);
  for (int i = 0; i < 3; i++) {
    if (sets[i]) memcpy(&asked[i], sets[i], size);
  }
  for (;;) {
    long wanted = left ? left->tv_sec * 1000000 + left->tv_usec : -1;
    long micros = wanted >= 0 && wanted < SLICE_MS * 1000 ? wanted : SLICE_MS * 1000;
    int ready = NEXT(select)(count, reads, writes, errors, &(struct timeval){0, micros});
    if (ready) return ready;
    if (left) *left = (struct timeval){(wanted - micros) / 1000000, (wanted - micros) % 1000000};
    for (int fd = 0; fd < count; fd++) {
      if (!FD_ISSET(fd, &asked[0]) || !has_hung_up(fd)) continue;
      FD_SET(fd, reads);
      ready++;
    }
    if (ready || wanted == micros) return ready;
    for (int i = 0; i < 3; i++) {
      if (sets[i]) memcpy(sets[i], &asked[i], size);
    }
  }
}

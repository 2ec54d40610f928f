/* The tool's private folders: what is put in them before it starts, and whether they are full. */
#include "init.h"

#include <sys/stat.h>
#include <sys/statfs.h>
#include <time.h>

/* A program that ran out of room may already have removed a small part of its files. */
enum { FULL_BELOW_ONE_IN = 64, OUTPUT_INTERVAL_MS = 20 };

/* The payload is a path, a NUL, and the content. */
void home_write_file(struct frame frame) {
  char *path = channel_read_payload(frame);
  size_t skip = strlen(path) + 1;
  /* A home on a volume still has the last sandbox's. */
  unlink(path);
  errno = EPROTO;
  int fd = skip > frame.length ? -1 : open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
  if (fd < 0 || write(fd, path + skip, frame.length - skip) != (ssize_t)(frame.length - skip)) {
    fail("write %s", path);
  }
  close(fd);
  free(path);
}

/*
 * Runs with the tool's own rights, so that the tool owns the folders on the way. In a home on a
 * volume, whatever the tool has put in a link's place stays.
 */
void home_make_links(void) {
  FOR_STEPS(step) {
    if (step->kind != STEP_HOME_LINK) continue;
    char *path = strdup(step->first);
    if (!path) fail("allocate a path");
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
      *slash = 0;
      mkdir(path, 0700);
    }
    if (symlink(step->second, path) < 0 && errno != EEXIST && errno != ENOTDIR && errno != ENOENT &&
        errno != EACCES && errno != ELOOP && errno != EROFS) {
      fail("make the link %s", path);
    }
    free(path);
  }
}

/*
 * The kernel does not tell anyone that a write found no room. A program that meets that usually says
 * so or exits, so the folders are looked at then. Each is reported once, until it has room again.
 */
void home_check_room(void) {
  static unsigned reported;
  unsigned index = 0;
  FOR_STEPS(step) {
    struct statfs files;
    if (step->kind != STEP_PRIVATE_FOLDER) continue;
    unsigned bit = 1U << index;
    bool is_full = statfs(step->first, &files) == 0 && files.f_blocks &&
                   files.f_bavail <= files.f_blocks / FULL_BELOW_ONE_IN;
    if (is_full && !(reported & bit)) channel_send(FRAME_FULL, (int)index, NULL, 0);
    reported = is_full ? reported | bit : reported & ~bit;
    index++;
  }
}

/* As home_check_room(), but not at a busy stream's every write, nor during a very short call. */
void home_check_room_at_times(void) {
  static int64_t last_ms;
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (last_ms && now_ms - last_ms < OUTPUT_INTERVAL_MS) return;
  if (last_ms) home_check_room();
  last_ms = now_ms;
}

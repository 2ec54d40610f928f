/* Writes the granted files, before the tool starts. */
#include "connector.h"

#include <stddef.h>

static struct timespec last_change;
static int receiving = -1;

static void record(const char *place) {
  struct stat file;
  if (lstat(place, &file) < 0) fail("examine", place + strlen(FILES));
  known_record(place, &file);
  last_change = file.st_ctim;
}

/* Takes the path as the host sent it, and the same below FILES. */
static void set_attributes(const struct file_entry *entry, const char *place) {
  if (receiving >= 0 && close(receiving) < 0) fail("write", entry->path);
  receiving = -1;
  struct timespec times[] = {{0, UTIME_OMIT}, {entry->seconds, entry->nanoseconds}};
  if (chmod(place, entry->mode) < 0 || utimensat(AT_FDCWD, place, times, 0) < 0) {
    fail("write", entry->path);
  }
  record(place);
}

void transfer_receive(enum kind kind, const void *payload, size_t length) {
  static char place[PATH_MAX];
  const struct file_entry *entry = payload;
  if (kind == CONTENT) {
    if (!write_all(receiving, payload, length)) fail("write", place + strlen(FILES));
    return;
  }
  if (kind == DONE) {
    known_await_tick(last_change);
    return;
  }
  errno = EPROTO;
  if (length <= offsetof(struct file_entry, path)) fail("read", "a message of the host");
  errno = ENAMETOOLONG;
  if (strlen(FILES) + strlen(entry->path) >= sizeof place) fail("write", entry->path);
  stpcpy(stpcpy(place, FILES), entry->path);
  switch (kind) {
  case FOLDER:
    if (mkdir(place, S_IRWXU) < 0 && errno != EEXIST) fail("make", entry->path);
    break;
  case REGULAR:
    /* A mount point is there already, and must keep its inode. */
    receiving = open(place, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, S_IRUSR | S_IWUSR);
    if (receiving < 0) fail("write", entry->path);
    break;
  case LINK:
    if (symlink(entry->path + strlen(entry->path) + 1, place) < 0) fail("make", entry->path);
    record(place);
    break;
  case ATTRIBUTES: set_attributes(entry, place); break;
  case COLLECT: collect_request(place); break;
  default: errno = EPROTO, fail("read", "a message of the host");
  }
}

/*
 * Writes the granted files before the tool starts, and reads them back after its last process has
 * died. So nothing changes the tree while this works on it.
 */
#include "connector.h"

#include <dirent.h>
#include <search.h>
#include <stddef.h>

/* A file as it was left for the tool. No tool can change a file and keep its ctime. */
struct original {
  ino_t inode;
  struct timespec changed;
  char path[];
};

static void *originals;
static struct timespec last_change;
static int receiving = -1;

static int compare_paths(const void *one, const void *other) {
  return strcmp(((const struct original *)one)->path, ((const struct original *)other)->path);
}

static bool is_same_time(struct timespec one, struct timespec other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

static struct original *describe(const char *path, const struct stat *file) {
  struct original *original = malloc(sizeof *original + strlen(path) + 1);
  if (!original) fail("remember", path);
  original->inode = file->st_ino;
  original->changed = file->st_ctim;
  strcpy(original->path, path);
  return original;
}

static bool is_unchanged(const char *path, const struct stat *file) {
  struct original *now = describe(path, file), **before = tfind(now, &originals, compare_paths);
  bool same = before && (*before)->inode == now->inode && is_same_time((*before)->changed, now->changed);
  free(now);
  return same;
}

/* Takes the path as the tool sees it, and the same below FILES. */
static void set_attributes(const struct file_entry *entry, const char *place) {
  if (receiving >= 0 && close(receiving) < 0) fail("write", entry->path);
  receiving = -1;
  struct timespec times[] = {{0, UTIME_OMIT}, {entry->seconds, entry->nanoseconds}};
  struct stat file;
  if (chmod(place, entry->mode) < 0 || utimensat(AT_FDCWD, place, times, 0) < 0 ||
      stat(place, &file) < 0) {
    fail("write", entry->path);
  }
  if (!S_ISREG(file.st_mode)) return;
  if (!tsearch(describe(entry->path, &file), &originals, compare_paths)) fail("remember", place);
  last_change = file.st_ctim;
}

/* A file system's clock is coarse. A write within the tick of the last upload would go unseen. */
static void await_next_tick(void) {
  struct stat now;
  do {
    if (utimensat(AT_FDCWD, FILES, NULL, 0) < 0 || stat(FILES, &now) < 0) fail("touch", FILES);
  } while (is_same_time(now.st_ctim, last_change) && usleep(500) == 0);
}

static void send_entry(enum kind kind, const char *path, const struct stat *file, const char *target) {
  static struct file_entry entry;
  entry.seconds = file->st_mtim.tv_sec;
  entry.nanoseconds = (uint32_t)file->st_mtim.tv_nsec;
  entry.mode = file->st_mode & 0777;
  char *end = stpcpy(stpcpy(entry.path, path) + 1, target);
  send_message(kind, &entry, (size_t)(end - (char *)&entry));
  postpone_timeout();
}

static void send_content(const char *place, const char *path) {
  static char bytes[MAX_PAYLOAD];
  int fd = open(place, O_RDONLY | O_NOFOLLOW);
  ssize_t count;
  while ((count = read(fd, bytes, sizeof bytes)) > 0) {
    send_message(CONTENT, bytes, (size_t)count);
    postpone_timeout();
  }
  if (count < 0) fail("read", path);
  close(fd);
}

/* Sends a tree, each folder before its content. The buffer has room for PATH_MAX bytes. */
static void collect(char *place) {
  const char *path = place + strlen(FILES);
  struct stat file;
  if (lstat(place, &file) < 0) fail("examine", path);
  if (S_ISLNK(file.st_mode)) {
    static char target[PATH_MAX];
    ssize_t length = readlink(place, target, sizeof target - 1);
    if (length < 0) fail("read", path);
    target[length] = 0;
    send_entry(LINK, path, &file, target);
  } else if (S_ISREG(file.st_mode) && is_unchanged(path, &file)) {
    send_entry(UNCHANGED, path, &file, "");
  } else if (S_ISREG(file.st_mode)) {
    send_entry(REGULAR, path, &file, "");
    if (!(file.st_mode & S_IRUSR)) chmod(place, S_IRUSR);
    send_content(place, path);
  } else if (S_ISDIR(file.st_mode)) {
    send_entry(FOLDER, path, &file, "");
    chmod(place, S_IRWXU);
    struct dirent **names;
    int count = scandir(place, &names, NULL, NULL);
    if (count < 0) fail("list", path);
    size_t length = strlen(place);
    for (int i = 0; i < count; free(names[i++])) {
      const char *name = names[i]->d_name;
      if (!strcmp(name, ".") || !strcmp(name, "..")) continue;
      errno = ENAMETOOLONG;
      if (length + 1 + strlen(name) >= PATH_MAX) fail("read a file in", path);
      sprintf(place + length, "/%s", name);
      collect(place);
      place[length] = 0;
    }
    free(names);
  }
}

void transfer_receive(enum kind kind, const void *payload, size_t length) {
  static char place[PATH_MAX];
  const struct file_entry *entry = payload;
  if (kind == CONTENT) {
    if (!write_all(receiving, payload, length)) fail("write", place + strlen(FILES));
    return;
  }
  if (kind == DONE) {
    await_next_tick();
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
    break;
  case ATTRIBUTES: set_attributes(entry, place); break;
  case COLLECT:
    collect(place);
    send_message(DONE, "", 0);
    break;
  default: errno = EPROTO, fail("read", "a message of the host");
  }
}

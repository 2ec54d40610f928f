/*
 * Sends the host what has changed in a tree. The tool may be changing it meanwhile, so each file is
 * opened once, in its folder and with no link followed. This has a thread of its own, so that a
 * kill never waits for it.
 */
#include "connector.h"

#include <dirent.h>

/* A file on the way down. A folder is sent only if it, or something in it, has changed. */
struct visit {
  struct visit *parent;
  size_t length;
  struct stat file;
  bool is_sent;
};

static int requests[2];
static char place[PATH_MAX];

static void send_entry(enum kind kind, const char *where, size_t length, const struct stat *file,
                       const char *target) {
  static struct file_entry entry;
  entry.seconds = file->st_mtim.tv_sec;
  entry.nanoseconds = (uint32_t)file->st_mtim.tv_nsec;
  entry.mode = file->st_mode & 0777;
  char *end = mempcpy(entry.path, where + strlen(FILES), length - strlen(FILES));
  *end = 0;
  end = stpcpy(end + 1, target);
  send_message(kind, &entry, (size_t)(end - (char *)&entry));
}

static void send_visited(enum kind kind, struct visit *visit, const char *target) {
  if (!visit || visit->is_sent) return;
  send_visited(FOLDER, visit->parent, "");
  send_entry(kind, place, visit->length, &visit->file, target);
  visit->is_sent = true;
}

static void send_removal(const char *where) {
  send_entry(REMOVED, where, strlen(where), &(struct stat){0}, "");
}

/* The tool may have closed a file to its own user, who is this one. */
static int open_to_read(int pinned, const struct stat *file) {
  char name[32];
  sprintf(name, "/proc/self/fd/%d", pinned);
  mode_t needed = S_ISDIR(file->st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
  if ((file->st_mode & needed) != needed) chmod(name, file->st_mode | needed);
  int fd = open(name, O_RDONLY);
  if (fd < 0) fail("read", place + strlen(FILES));
  return fd;
}

static void restore_mode(int fd, const struct stat *file, mode_t needed) {
  if ((file->st_mode & needed) != needed) fchmod(fd, file->st_mode & 07777);
}

static void send_file(int pinned, struct visit *visit) {
  static char bytes[MAX_PAYLOAD];
  int fd = open_to_read(pinned, &visit->file);
  restore_mode(fd, &visit->file, S_IRUSR);
  fstat(fd, &visit->file);
  known_record(place, &visit->file);
  known_await_tick(visit->file.st_ctim);
  send_visited(REGULAR, visit, "");
  /* A write after the tick gives a new ctime, so the size cannot be stale and go unnoticed. */
  struct stat now;
  fstat(fd, &now);
  ssize_t count = 0;
  for (off_t left = now.st_size; left > 0 && (count = read(fd, bytes, sizeof bytes)) > 0; left -= count) {
    send_message(CONTENT, bytes, (size_t)count);
  }
  if (count < 0) fail("read", place + strlen(FILES));
  close(fd);
}

static void send_link(int pinned, struct visit *visit) {
  static char target[PATH_MAX];
  ssize_t length = readlinkat(pinned, "", target, sizeof target - 1);
  if (length < 0) fail("read", place + strlen(FILES));
  target[length] = 0;
  send_visited(LINK, visit, target);
}

static void examine(int folder, const char *name, struct visit *parent);

static void examine_folder(int pinned, struct visit *visit) {
  int fd = open_to_read(pinned, &visit->file);
  struct dirent **names;
  int count = scandirat(fd, ".", &names, NULL, alphasort);
  if (count < 0 && errno != ENOENT) fail("list", place + strlen(FILES));
  for (int i = 0; i < count; i++) {
    const char *name = names[i]->d_name;
    /* A name that is removed and made again during the listing can be in it twice. */
    bool is_repeated = i > 0 && !strcmp(name, names[i - 1]->d_name);
    if (is_repeated || !strcmp(name, ".") || !strcmp(name, "..")) continue;
    errno = ENAMETOOLONG;
    if (visit->length + 1 + strlen(name) >= PATH_MAX) fail("read a file in", place + strlen(FILES));
    stpcpy(stpcpy(place + visit->length, "/"), name);
    examine(fd, name, visit);
    place[visit->length] = 0;
  }
  for (int i = 0; i < count; i++) free(names[i]);
  if (count >= 0) free(names);
  restore_mode(fd, &visit->file, S_IRUSR | S_IXUSR);
  close(fd);
}

/* The name is the last part of place. */
static void examine(int folder, const char *name, struct visit *parent) {
  struct visit visit = {.parent = parent, .length = strlen(place)};
  int pinned = openat(folder, name, O_PATH | O_NOFOLLOW);
  if (pinned < 0 && errno == ENOENT) return;
  if (pinned < 0 || fstat(pinned, &visit.file) < 0) fail("examine", place + strlen(FILES));
  mode_t mode = visit.file.st_mode;
  if (S_ISDIR(mode)) {
    if (!known_is_unchanged(place, &visit.file)) send_visited(FOLDER, &visit, "");
    examine_folder(pinned, &visit);
  } else if (S_ISREG(mode) && !known_is_unchanged(place, &visit.file)) {
    send_file(pinned, &visit);
  } else if (S_ISLNK(mode) && !known_is_unchanged(place, &visit.file)) {
    known_await_tick(visit.file.st_ctim);
    send_link(pinned, &visit);
  }
  close(pinned);
}

static void *serve_requests(void *unused) {
  for (char *root; read(requests[0], &root, sizeof root) == sizeof root; free(root)) {
    strcpy(place, root);
    examine(AT_FDCWD, root, NULL);
    known_forget_unseen(root, send_removal);
    send_message(DONE, "", 0);
  }
  return unused;
}

void collect_start(void) {
  if (pipe(requests) < 0) fail("make", "a pipe");
  start_thread(serve_requests);
}

void collect_request(const char *root) {
  char *copy = strdup(root);
  if (!copy || !write_all(requests[1], &copy, sizeof copy)) fail("collect", root);
}

/*
 * Answers requests on stdin. A request is a 32-bit length, and strings that each end in a NUL: an
 * operation, an absolute path, and the operation's own arguments. The answer is any number of items,
 * each a 32-bit length and bytes, and then -1 for success, or -1 minus an errno.
 */
#include "helper.h"

#include <linux/openat2.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

enum { MAX_WORDS = 6, MAX_REQUEST = 65536 };

/* The folders that the current request has opened. */
static int opened[3], opened_count;

static void send_item(const void *bytes, size_t length) {
  fwrite(&(int32_t){(int32_t)length}, sizeof(int32_t), 1, stdout);
  fwrite(bytes, 1, length, stdout);
}

static bool send_number(int64_t number) {
  send_item(&number, sizeof number);
  return true;
}

/* Opens a path's folder, with no link on the way. That is -1 if it fails. */
static struct place locate(char *path) {
  char *slash = strrchr(path, '/');
  if (!slash) return errno = EINVAL, (struct place){-1, ""};
  *slash = 0;
  struct open_how how = {.flags = O_PATH | O_DIRECTORY | O_CLOEXEC, .resolve = RESOLVE_NO_SYMLINKS};
  int folder = (int)syscall(SYS_openat2, AT_FDCWD, slash == path ? "/" : path, &how, sizeof how);
  return (struct place){opened[opened_count++] = folder, slash + 1};
}

static int64_t nanos(struct timespec time) {
  return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

/* The item is nine numbers, the name, a NUL, and a link's target. */
static bool send_entry(struct place place) {
  struct stat kind;
  if (fstatat(place.folder, place.name, &kind, AT_SYMLINK_NOFOLLOW) < 0) return errno == ENOENT;
  int folder = S_ISDIR(kind.st_mode) ? open_folder(place) : -1;
  struct {
    int64_t numbers[9];
    char texts[NAME_MAX + 1 + PATH_MAX];
  } entry;
  memcpy(entry.numbers,
         (int64_t[]){kind.st_mode, kind.st_size, nanos(kind.st_mtim), (int64_t)kind.st_ino, nanos(kind.st_ctim),
                     kind.st_uid, kind.st_gid, S_ISCHR(kind.st_mode) && !kind.st_rdev, folder >= 0 && is_opaque(folder)},
         sizeof entry.numbers);
  close_quietly(folder);
  size_t length = (size_t)snprintf(entry.texts, NAME_MAX + 1, "%.*s", NAME_MAX, place.name) + 1;
  ssize_t target = S_ISLNK(kind.st_mode) ? readlinkat(place.folder, place.name, entry.texts + length, PATH_MAX) : 0;
  send_item(&entry, sizeof entry.numbers + length + (size_t)(target < 0 ? 0 : target));
  return true;
}

static bool list(struct place place) {
  DIR *listing = open_listing(place);
  if (!listing) return false;
  bool fine = true;
  for (const char *name; fine && (name = next_name(listing));) fine = send_entry((struct place){dirfd(listing), name});
  return close_listing(listing, fine);
}

static bool read_start(struct place place, long long left) {
  static char chunk[CHUNK];
  struct stat kind;
  int file = open_file(place, &kind);
  ssize_t count = file;
  while (count >= 0 && left > 0 && (count = read(file, chunk, left < CHUNK ? (size_t)left : CHUNK)) > 0) {
    send_item(chunk, (size_t)count);
    left -= count;
  }
  close_quietly(file);
  return count >= 0;
}

static bool compare(struct place one, struct place other) {
  struct stat kind;
  int first = other.folder < 0 ? -1 : open_file(one, &kind), second = first < 0 ? -1 : open_file(other, &kind);
  bool fine = second >= 0 && send_number(have_same_bytes(first, second));
  close_quietly(first);
  close_quietly(second);
  return fine;
}

static bool move(struct place from, struct place to) {
  if (to.folder < 0) return false;
  if (renameat2(from.folder, from.name, to.folder, to.name, RENAME_NOREPLACE) == 0) return true;
  /* Some network file systems lack that flag. */
  struct stat kind;
  if (errno != EINVAL) return false;
  if (fstatat(to.folder, to.name, &kind, AT_SYMLINK_NOFOLLOW) == 0) return errno = EEXIST, false;
  return renameat(from.folder, from.name, to.folder, to.name) == 0;
}

static bool on_folder(const char *operation, struct place place, char **words) {
  int folder = open_folder(place);
  struct stat kind;
  if (folder < 0 || fstat(folder, &kind) < 0) return close_quietly(folder), false;
  bool fine = true;
  if (!strcmp(operation, "chmod")) {
    fine = fchmod(folder, (kind.st_mode & 07000) | ((mode_t)atoi(words[0]) & 0777)) == 0;
  } else if (!strcmp(operation, "chown")) {
    (void)!fchown(folder, (uid_t)atoll(words[0]), (gid_t)atoll(words[1]));
  } else if (!strcmp(operation, "opaque")) {
    fine = fsetxattr(folder, OPAQUE, "y", 1, 0) == 0;
  } else if (!strcmp(operation, "sync")) {
    fine = syncfs(folder) == 0;
  } else if (!strcmp(operation, "try-overlay")) {
    int volume = open_folder(locate(words[0]));
    fine = volume >= 0 && send_number(kind.st_uid == geteuid() && kind.st_gid == getegid() && try_overlay(folder, volume));
    close_quietly(volume);
  } else {
    exit(2);
  }
  close_quietly(folder);
  return fine;
}

static bool perform(const char *operation, struct place place, char **words) {
  const struct place none = {-1, ""};
  if (place.folder < 0) return false;
  if (!strcmp(operation, "stat")) return send_entry(place);
  if (!strcmp(operation, "list")) return list(place);
  if (!strcmp(operation, "read")) return read_start(place, atoll(words[0]));
  if (!strcmp(operation, "compare")) return compare(place, locate(words[0]));
  if (!strcmp(operation, "move")) return move(place, locate(words[0]));
  if (!strcmp(operation, "remove")) return tree_remove(place);
  if (!strcmp(operation, "mkdir")) return mkdirat(place.folder, place.name, 0700) == 0;
  if (!strcmp(operation, "whiteout")) return mknodat(place.folder, place.name, S_IFCHR, 0) == 0;
  if (!strcmp(operation, "usage")) {
    int64_t bytes = 0;
    return tree_usage(place, 0, &bytes) && send_number(bytes);
  }
  if (!strcmp(operation, "copy")) {
    struct place earlier = *words[1] ? locate(words[1]) : none, to = locate(words[0]);
    struct copy exact = {.is_exact = true, .budget = atoll(words[2])};
    return to.folder >= 0 && tree_copy(place, to, earlier, 0, &exact);
  }
  if (!strcmp(operation, "install")) {
    struct place to = locate(words[0]);
    struct copy owned = {.uid = (uid_t)atoll(words[1]), .gid = (gid_t)atoll(words[2]), .budget = INT64_MAX};
    return to.folder >= 0 && tree_copy(place, to, none, 0, &owned);
  }
  return on_folder(operation, place, words);
}

int main(void) {
  static char request[MAX_REQUEST + MAX_WORDS];
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
  signal(SIGXFSZ, SIG_IGN);
  umask(0);
  override_own_modes();
  for (uint32_t length; fread(&length, sizeof length, 1, stdin) == 1;) {
    if (length > MAX_REQUEST || fread(request, 1, length, stdin) != length) return 2;
    memset(request + length, 0, MAX_WORDS);
    char *words[MAX_WORDS], *at = request;
    for (int i = 0; i < MAX_WORDS; i++, at += strlen(at) + 1) words[i] = at;
    int32_t end = perform(words[0], locate(words[1]), words + 2) ? -1 : -1 - (errno ? errno : EIO);
    while (opened_count) close_quietly(opened[--opened_count]);
    fwrite(&end, sizeof end, 1, stdout);
    if (fflush(stdout)) return 1;
  }
  return 0;
}

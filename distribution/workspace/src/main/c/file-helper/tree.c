/* Opens, measures and removes files, always by one name in an open folder. */
#include "helper.h"

enum { MIN_ENTRY_BYTES = 4096 };

void close_quietly(int fd) {
  int error = errno;
  if (fd >= 0) close(fd);
  errno = error;
}

int open_folder(struct place place) {
  return openat(place.folder, place.name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int open_file(struct place place, struct stat *kind) {
  int file = openat(place.folder, place.name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  if (file < 0 || (fstat(file, kind) == 0 && S_ISREG(kind->st_mode))) return file;
  close(file);
  errno = ENOENT;
  return -1;
}

DIR *open_listing(struct place place) {
  int folder = open_folder(place);
  DIR *listing = folder < 0 ? NULL : fdopendir(folder);
  if (!listing) close_quietly(folder);
  return listing;
}

/* Returns NULL at the end, with errno 0, and on an error. */
const char *next_name(DIR *listing) {
  for (struct dirent *entry; errno = 0, entry = readdir(listing);) {
    if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..")) return entry->d_name;
  }
  return NULL;
}

/* For after a loop over next_name(). Returns whether that saw and handled every name. */
bool close_listing(DIR *listing, bool succeeded) {
  int error = errno;
  closedir(listing);
  errno = error;
  return succeeded && (!error || error == ENOENT);
}

bool is_opaque(int folder) {
  char value;
  return fgetxattr(folder, OPAQUE, &value, 1) == 1 && value == 'y';
}

bool have_same_bytes(int one, int other) {
  static char first[CHUNK], second[CHUNK];
  for (off_t at = 0;;) {
    ssize_t count = pread(one, first, CHUNK, at);
    if (count < 0 || pread(other, second, CHUNK, at) != count || memcmp(first, second, (size_t)count)) return false;
    if (!count) return true;
    at += count;
  }
}

/* An empty file counts too, so that a limit on bytes also bounds the number of files. */
bool tree_usage(struct place place, int depth, int64_t *bytes) {
  struct stat kind;
  if (fstatat(place.folder, place.name, &kind, AT_SYMLINK_NOFOLLOW) < 0) return errno == ENOENT;
  int64_t share = kind.st_blocks * 512 / (int64_t)(S_ISDIR(kind.st_mode) || !kind.st_nlink ? 1 : kind.st_nlink);
  *bytes += share > MIN_ENTRY_BYTES ? share : MIN_ENTRY_BYTES;
  if (!S_ISDIR(kind.st_mode)) return true;
  if (depth > MAX_DEPTH) return errno = ENAMETOOLONG, false;
  DIR *listing = open_listing(place);
  if (!listing) return errno == ENOENT || errno == ENOTDIR;
  bool fine = true;
  for (const char *name; fine && (name = next_name(listing));) {
    fine = tree_usage((struct place){dirfd(listing), name}, depth + 1, bytes);
  }
  return close_listing(listing, fine);
}

/* A folder that lies too deep is moved into the top one, so any depth takes few descriptors. */
static bool remove_below(struct place place, int top, int depth) {
  if (unlinkat(place.folder, place.name, 0) == 0 || errno == ENOENT) return true;
  if (errno != EISDIR) return false;
  if (faccessat(place.folder, place.name, R_OK | W_OK | X_OK, AT_EACCESS) < 0) {
    fchmodat(place.folder, place.name, 0700, AT_SYMLINK_NOFOLLOW);
  }
  if (depth > MAX_DEPTH) {
    char name[64];
    snprintf(name, sizeof name, "deep-%d-%ld", getpid(), random());
    return renameat(place.folder, place.name, top, name) == 0;
  }
  do {
    DIR *listing = open_listing(place);
    if (!listing) return false;
    bool fine = true;
    for (const char *name; fine && (name = next_name(listing));) {
      fine = remove_below((struct place){dirfd(listing), name}, depth ? top : dirfd(listing), depth + 1);
    }
    if (!close_listing(listing, fine)) return false;
  } while (unlinkat(place.folder, place.name, AT_REMOVEDIR) < 0 && errno == ENOTEMPTY);
  return !errno || errno == ENOENT;
}

bool tree_remove(struct place place) {
  return remove_below(place, -1, 0);
}

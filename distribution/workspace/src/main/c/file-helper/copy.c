/* Copies a tree. No device, socket or set-id bit is copied, and hard links become separate files. */
#include "helper.h"

enum { ENTRY_BYTES = 4096 };

static bool charge(struct copy *copy, int64_t bytes) {
  copy->budget -= bytes;
  return copy->budget >= 0 || (errno = EFBIG, false);
}

static bool copy_range(int from, int to, off_t at, off_t end) {
  static char chunk[CHUNK];
  while (at < end) {
    /* This shares the blocks where the file system can. */
    ssize_t count = copy_file_range(from, &(off_t){at}, to, &(off_t){at}, (size_t)(end - at), 0);
    if (count < 0) {
      count = pread(from, chunk, end - at < CHUNK ? (size_t)(end - at) : CHUNK, at);
      if (count > 0) count = pwrite(to, chunk, (size_t)count, at);
    }
    if (count <= 0) return count == 0;
    at += count;
  }
  return true;
}

/* Holes stay holes, so a sparse file cannot fill the disk. */
static bool copy_bytes(int from, int to, off_t size, struct copy *copy) {
  for (off_t at = 0; at < size;) {
    off_t data = lseek(from, at, SEEK_DATA);
    if (data < 0 && errno != ENXIO) return false;
    if (data < 0 || data >= size) break;
    at = lseek(from, data, SEEK_HOLE);
    if (at <= data || at > size) at = size;
    if (!charge(copy, at - data) || !copy_range(from, to, data, at)) return false;
  }
  return ftruncate(to, size) == 0;
}

static bool copy_attributes(int to, const struct stat *kind, const struct copy *copy) {
  /* Only root can give a file away. For others, it is rightly their own. */
  if (!copy->is_exact) (void)!fchown(to, copy->uid, copy->gid);
  if (fchmod(to, kind->st_mode & 0777) < 0) return false;
  return !copy->is_exact || futimens(to, (struct timespec[]){kind->st_atim, kind->st_mtim}) == 0;
}

/* Nothing ever changes a snapshot's files, so two snapshots can share one. */
static bool link_if_same(int file, const struct stat *kind, struct place earlier, struct place to) {
  struct stat old;
  int other = earlier.folder < 0 ? -1 : open_file(earlier, &old);
  bool same = other >= 0 && old.st_mode == kind->st_mode && old.st_size == kind->st_size &&
              old.st_blocks * 512 >= old.st_size && old.st_mtim.tv_sec == kind->st_mtim.tv_sec &&
              old.st_mtim.tv_nsec == kind->st_mtim.tv_nsec && have_same_bytes(file, other);
  close_quietly(other);
  return same && linkat(earlier.folder, earlier.name, to.folder, to.name, 0) == 0;
}

static bool copy_file(struct place from, struct place to, struct place earlier, struct copy *copy) {
  struct stat kind;
  int source = open_file(from, &kind), target = -1;
  if (source < 0) return errno == ENOENT || errno == ELOOP;
  bool fine = link_if_same(source, &kind, earlier, to);
  if (!fine) {
    target = openat(to.folder, to.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    fine = target >= 0 && copy_bytes(source, target, kind.st_size, copy) && copy_attributes(target, &kind, copy);
  }
  close_quietly(source);
  close_quietly(target);
  return fine;
}

static bool copy_link(struct place from, struct place to, const struct stat *kind, const struct copy *copy) {
  static char target[PATH_MAX + 1];
  ssize_t length = readlinkat(from.folder, from.name, target, PATH_MAX);
  if (length < 0) return errno == ENOENT || errno == EINVAL;
  target[length] = 0;
  if (symlinkat(target, to.folder, to.name) < 0) return false;
  if (copy->is_exact) {
    return utimensat(to.folder, to.name, (struct timespec[]){kind->st_atim, kind->st_mtim}, AT_SYMLINK_NOFOLLOW) == 0;
  }
  (void)!fchownat(to.folder, to.name, copy->uid, copy->gid, AT_SYMLINK_NOFOLLOW);
  return true;
}

static bool copy_folder(struct place from, struct place to, struct place earlier, int depth,
                        const struct stat *kind, struct copy *copy) {
  if (depth > MAX_DEPTH) return errno = ENAMETOOLONG, false;
  DIR *listing = open_listing(from);
  if (!listing) return errno == ENOENT || errno == ENOTDIR;
  int old = earlier.folder < 0 ? -1 : open_folder(earlier);
  int target = mkdirat(to.folder, to.name, 0700) < 0 ? -1 : open_folder(to);
  bool fine = target >= 0 && (!is_opaque(dirfd(listing)) || fsetxattr(target, OPAQUE, "y", 1, 0) == 0);
  for (const char *name; fine && (name = next_name(listing));) {
    fine = tree_copy((struct place){dirfd(listing), name}, (struct place){target, name},
                     (struct place){old, name}, depth + 1, copy);
  }
  fine = close_listing(listing, fine) && copy_attributes(target, kind, copy);
  close_quietly(old);
  close_quietly(target);
  return fine;
}

/* What a running tool removes or replaces meanwhile is left out. */
bool tree_copy(struct place from, struct place to, struct place earlier, int depth, struct copy *copy) {
  struct stat kind;
  if (fstatat(from.folder, from.name, &kind, AT_SYMLINK_NOFOLLOW) < 0) return depth && errno == ENOENT;
  if (!charge(copy, ENTRY_BYTES)) return false;
  if (S_ISREG(kind.st_mode)) return copy_file(from, to, earlier, copy);
  if (S_ISLNK(kind.st_mode)) return copy_link(from, to, &kind, copy);
  if (!copy->is_exact) return errno = EINVAL, false;
  if (S_ISDIR(kind.st_mode)) return copy_folder(from, to, earlier, depth, &kind, copy);
  bool is_whiteout = S_ISCHR(kind.st_mode) && !kind.st_rdev;
  if (!is_whiteout && !S_ISFIFO(kind.st_mode)) return true;
  return mknodat(to.folder, to.name, kind.st_mode & (S_IFMT | 0777), 0) == 0;
}

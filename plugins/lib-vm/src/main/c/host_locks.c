/* Holds the guest's fcntl locks on the host, as the OFD locks of one descriptor for each file. */
#include "server.h"

static struct flock host_range(uint32_t type, uint64_t start, uint64_t end) {
  return (struct flock){.l_type = (short)type,
                        .l_whence = SEEK_SET,
                        .l_start = (off_t)start,
                        .l_len = end == END_OF_FILE ? 0 : (off_t)(end - start + 1)};
}

static int set_ofd_lock(int fd, uint32_t type, uint64_t start, uint64_t end) {
  struct flock range = host_range(type, start, end);
  if (fcntl(fd, F_OFD_SETLK, &range) == 0) return 0;
  return errno == EACCES ? -EAGAIN : errno == EBADF ? -ENOLCK : -errno;
}

static bool is_writable(int fd) {
  return (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
}

/* A read lock needs a readable descriptor, so a file that is open only to write is opened again. */
static int descriptor_for(uint64_t handle, const struct locked_file *file) {
  char path[PATH_MAX];
  struct stat status;
  if ((fcntl(handle_fd(handle), F_GETFL) & O_ACCMODE) == O_WRONLY &&
      !node_path(handle_node(handle), NULL, path)) {
    int fd = open_as(S_IFREG, path, O_RDWR, 0, &status);
    if (fd >= 0 && status.st_dev == file->device && status.st_ino == file->inode) return fd;
    if (fd >= 0) close(fd);
  }
  return fcntl(handle_fd(handle), F_DUPFD_CLOEXEC, 0);
}

/* Returns NULL when out of memory or descriptors. */
struct locked_file *host_open(uint64_t handle) {
  struct stat status;
  struct locked_file *file = fstat(handle_fd(handle), &status) < 0 ? NULL : malloc(sizeof *file);
  if (!file) return NULL;
  *file = (struct locked_file){.device = status.st_dev, .inode = status.st_ino};
  file->fd = descriptor_for(handle, file);
  if (file->fd >= 0) return file;
  free(file);
  return NULL;
}

/* Closing is not enough, since a handle may share the open file description. */
static void unlock_and_close(int fd) {
  set_ofd_lock(fd, F_UNLCK, 0, END_OF_FILE);
  close(fd);
}

void host_close(struct locked_file *file) {
  unlock_and_close(file->fd);
  free(file);
}

/*
 * Moves a file's read locks to a descriptor that can also take write locks. The ranges stay locked
 * throughout.
 */
static int make_writable(struct locked_file *file, uint64_t handle, const struct lock *held,
                         size_t count) {
  int fd = descriptor_for(handle, file), error = fd < 0 ? -ENOLCK : 0;
  for (const struct lock *lock = held; lock < held + count && !error; lock++) {
    if (lock->file == file) error = set_ofd_lock(fd, F_RDLCK, lock->range.start, lock->range.end);
  }
  if (fd >= 0) unlock_and_close(error ? fd : file->fd);
  if (!error) file->fd = fd;
  return error;
}

/*
 * SQLite's connections in WAL mode share an index, NAME-shm, by mapping it, and no mapping in a
 * guest is coherent with the host. So a guest that can write holds the index alone. It holds the
 * database alone too, because that is the lock on which SQLite reports "database is locked".
 */
static bool needs_exclusive_use(int fd, const char *name) {
  static const char MAGIC[] = "SQLite format 3", INDEX[] = "-shm";
  enum { READ_VERSION = 19, WAL = 2 };
  char header[READ_VERSION + 1];
  size_t length = name ? strlen(name) : 0;
  if (length > strlen(INDEX) && !strcmp(name + length - strlen(INDEX), INDEX)) return true;
  return pread(fd, header, sizeof header, 0) == sizeof header &&
         !memcmp(header, MAGIC, sizeof MAGIC) && header[READ_VERSION] == WAL;
}

/* Takes a lock on the host that has no conflict in the guest. "held" lists the guest's locks. */
int host_lock(struct locked_file *file, const struct fuse_lk_in *in, const struct lock *held,
              size_t count) {
  if (file->exclusive) return 0;
  bool writer = is_writable(handle_fd(in->fh));
  int error = writer && !is_writable(file->fd) ? make_writable(file, in->fh, held, count) : 0;
  if (error) return error;
  bool exclusive = writer && needs_exclusive_use(file->fd, handle_node(in->fh)->name);
  error = exclusive ? set_ofd_lock(file->fd, F_WRLCK, 0, END_OF_FILE)
                    : set_ofd_lock(file->fd, in->lk.type, in->lk.start, in->lk.end);
  if (error) return error;
  file->exclusive = exclusive;
  cache_expire(in->fh);
  return 0;
}

void host_unlock(const struct locked_file *file, uint64_t start, uint64_t end) {
  if (!file->exclusive) set_ofd_lock(file->fd, F_UNLCK, start, end);
}

/* Finds a conflicting lock outside the guest. The guest is not told its holder's pid. */
int host_test(int fd, const struct fuse_file_lock *wanted, struct fuse_file_lock *found) {
  struct flock range = host_range(wanted->type, wanted->start, wanted->end);
  if (fcntl(fd, F_OFD_GETLK, &range) < 0) return -errno;
  uint64_t start = (uint64_t)range.l_start, length = (uint64_t)range.l_len;
  *found = (struct fuse_file_lock){
      .start = start, .end = length ? start + length - 1 : END_OF_FILE, .type = (uint32_t)range.l_type};
  return 0;
}

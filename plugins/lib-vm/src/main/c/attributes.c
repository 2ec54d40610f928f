/* FUSE operations on a file's attributes. */
#include "server.h"

#include <sys/statfs.h>

/* System files rarely change and are looked up very often, so the guest may cache them. */
enum { SYSTEM_CACHE_SECONDS = 60 };

uint64_t cache_seconds(const struct node *node) {
  return node->in_grant ? 0 : SYSTEM_CACHE_SECONDS;
}

/* The guest sees one device, so files on different host devices need distinct inode numbers. */
uint64_t inode_number(dev_t device, ino_t inode) {
  static dev_t seen[255];
  uint64_t index = 0;
  while (index < sizeof seen / sizeof *seen && seen[index] && seen[index] != device) index++;
  if (index < sizeof seen / sizeof *seen) seen[index] = device;
  /* Stay below 2^53, the largest exact integer in JavaScript. */
  return inode ^ index << 44;
}

struct fuse_attr attributes_of(const struct stat *file) {
  return (struct fuse_attr){.ino = inode_number(file->st_dev, file->st_ino),
                            .size = (uint64_t)file->st_size,
                            .blocks = (uint64_t)file->st_blocks,
                            .atime = (uint64_t)file->st_atim.tv_sec,
                            .mtime = (uint64_t)file->st_mtim.tv_sec,
                            .ctime = (uint64_t)file->st_ctim.tv_sec,
                            .atimensec = (uint32_t)file->st_atim.tv_nsec,
                            .mtimensec = (uint32_t)file->st_mtim.tv_nsec,
                            .ctimensec = (uint32_t)file->st_ctim.tv_nsec,
                            .mode = file->st_mode,
                            .nlink = (uint32_t)file->st_nlink,
                            .uid = file->st_uid,
                            .gid = file->st_gid,
                            /* libc sizes its buffers by this, and each write is a round trip. */
                            .blksize = 64 << 10};
}

/* The guest cuts a cached link's target to the link's size, which some file systems misreport. */
int stat_path(const char *path, struct stat *file) {
  if (lstat(path, file) < 0) return -errno;
  if (!S_ISLNK(file->st_mode)) return 0;
  char target[PATH_MAX];
  file->st_size = read_link(path, target);
  return file->st_size < 0 ? -ESTALE : 0;
}

/*
 * Sets *fd to an open file's descriptor, or to -1 if the path must be used. The descriptor is
 * preferred because the name may have been removed or reused.
 */
static int find_fd_or_path(struct request *request, int *fd) {
  int error = node_path(request->node, NULL, request->path);
  *fd = !error && S_ISDIR(request->node->type) ? -1 : request->node->fd;
  return *fd < 0 ? error : 0;
}

ssize_t do_getattr(struct request *request) {
  struct stat file;
  int fd, error = find_fd_or_path(request, &fd);
  if (!error) error = fd < 0 ? stat_path(request->path, &file) : OR_ERRNO(fstat(fd, &file));
  if (error) return error;
  /* ESTALE makes the guest look the name up again. */
  if ((file.st_mode & S_IFMT) != request->node->type) return -ESTALE;
  if (request->node->target) file.st_size = (off_t)strlen(request->node->target);
  *(struct fuse_attr_out *)request->out = (struct fuse_attr_out){
      .attr_valid = cache_seconds(request->node), .attr = attributes_of(&file)};
  return sizeof(struct fuse_attr_out);
}

static struct timespec time_argument(bool set, bool now, uint64_t seconds, uint32_t nanos) {
  return (struct timespec){(time_t)seconds, !set ? UTIME_OMIT : now ? UTIME_NOW : (long)nanos};
}

ssize_t do_setattr(struct request *request) {
  const struct fuse_setattr_in *in = request->in;
  const char *path = request->path;
  uint32_t set = in->valid;
  int fd, error = find_fd_or_path(request, &fd);
  if (!error && set & FATTR_MODE) {
    error = OR_ERRNO(fd < 0 ? chmod(path, in->mode & 07777) : fchmod(fd, in->mode & 07777));
  }
  if (!error && set & (FATTR_UID | FATTR_GID)) {
    uid_t uid = set & FATTR_UID ? in->uid : (uid_t)-1;
    gid_t gid = set & FATTR_GID ? in->gid : (gid_t)-1;
    error = OR_ERRNO(fd < 0 ? lchown(path, uid, gid) : fchown(fd, uid, gid));
  }
  if (!error && set & FATTR_SIZE) {
    off_t size = (off_t)in->size;
    error = OR_ERRNO(set & FATTR_FH ? ftruncate(handle_fd(in->fh), size) : truncate(path, size));
  }
  if (!error && set & (FATTR_ATIME | FATTR_MTIME)) {
    struct timespec times[] = {
        time_argument(set & FATTR_ATIME, set & FATTR_ATIME_NOW, in->atime, in->atimensec),
        time_argument(set & FATTR_MTIME, set & FATTR_MTIME_NOW, in->mtime, in->mtimensec)};
    error = OR_ERRNO(fd < 0 ? utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW)
                            : futimens(fd, times));
  }
  return error ? error : do_getattr(request);
}

ssize_t do_statfs(struct request *request) {
  struct statfs space;
  if (statfs(request->path, &space) < 0) return -errno;
  *(struct fuse_statfs_out *)request->out =
      (struct fuse_statfs_out){{.blocks = space.f_blocks,
                                .bfree = space.f_bfree,
                                .bavail = space.f_bavail,
                                .files = space.f_files,
                                .ffree = space.f_ffree,
                                .bsize = (uint32_t)space.f_bsize,
                                .namelen = NAME_MAX,
                                .frsize = (uint32_t)space.f_frsize}};
  return sizeof(struct fuse_statfs_out);
}

ssize_t do_access(struct request *request) {
  return OR_ERRNO(access(request->path, (int)((const struct fuse_access_in *)request->in)->mask));
}

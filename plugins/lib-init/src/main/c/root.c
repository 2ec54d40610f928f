/*
 * Builds the tool's root from the host's steps, in their order. Mounts are made from descriptors
 * (Linux 5.12), so no path is looked up twice and none can be swapped in between.
 */
#include "init.h"

#include <linux/mount.h>
#include <sys/stat.h>

#ifndef MNT_DETACH
#define MNT_DETACH 2
#endif

enum { NOSUID_NODEV = MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV };

/* Where a covering file is written. In every role, /dev is writable until the root is sealed. */
static const char *new_file = "dev/.new-file";

static int root;

/* With an image: the root's device, and the mounts that lie directly on it. */
static dev_t root_device;
static struct top_mount {
  const char *path;
  int copy;
} *top_mounts;
static size_t top_mount_count;

static void restrict_mount(int mount, unsigned depth, uint64_t attributes, const char *path) {
  /* Private, or a mount that the host makes later would arrive here writable. */
  struct mount_attr how = {.attr_set = attributes, .propagation = MS_PRIVATE};
  MUST(syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | depth, &how, sizeof how),
       "restrict the mount at %s", path);
}

/* Opens a path in the new root, and makes what is missing of it: a folder, or an empty file. */
static int open_or_create(const char *path, bool folder) {
  int found = open_without_links(root, path[0] && path[1] ? path + 1 : ".");
  if (found >= 0) return found;
  if (errno != ENOENT) fail("reach %s in the sandbox", path);
  const char *name = strrchr(path, '/') + 1;
  char *parent_path = strndup(path, (size_t)(name - 1 - path));
  if (!parent_path) fail("allocate a path");
  int parent = open_or_create(parent_path, true);
  free(parent_path);
  MUST(folder ? mkdirat(parent, name, 0755) : mknodat(parent, name, S_IFREG | 0644, 0),
       "make %s in the sandbox", path);
  found = open_without_links(parent, name);
  MUST(found, "reach %s in the sandbox", path);
  close(parent);
  return found;
}

/* Closes both descriptors. */
static void move_onto(int mount, int target, const char *path) {
  MUST(syscall(SYS_move_mount, mount, "", target, "",
               MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
       "mount %s", path);
  close(target);
  close(mount);
}

static void attach(int mount, const char *path) {
  struct stat kind;
  MUST(fstat(mount, &kind), "examine %s", path);
  int target = open_or_create(path, S_ISDIR(kind.st_mode));
  if (top_mounts) {
    MUST(fstat(target, &kind), "examine %s", path);
    if (kind.st_dev == root_device) top_mounts[top_mount_count++].path = path;
  }
  move_onto(mount, target, path);
}

static int clone_mount(const char *source, const char *path, uint64_t attributes) {
  int file = open_without_links(AT_FDCWD, source);
  MUST(file, errno == ELOOP ? "show %s, which has been replaced by a link" : "show %s", source);
  int mount = (int)syscall(SYS_open_tree, file, "",
                           OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
  MUST(mount, "bind %s", source);
  close(file);
  restrict_mount(mount, AT_RECURSIVE, attributes, path);
  return mount;
}

static void bind_mount(const char *source, const char *path, uint64_t attributes) {
  attach(clone_mount(source, path, attributes), path);
}

/* Returns a new, unattached file system. Its options are written as for mount(8). */
static int create_file_system(const char *type, const char *options, unsigned attributes) {
  int context = (int)syscall(SYS_fsopen, type, FSOPEN_CLOEXEC);
  MUST_AS(ERROR_NAMESPACES, context, "use namespaces (create a %s)", type);
  char *option_list = strdup(options), *rest = option_list;
  for (char *value; (value = strsep(&rest, ",")) && *value;) {
    char *key = strsep(&value, "=");
    MUST(syscall(SYS_fsconfig, context, value ? FSCONFIG_SET_STRING : FSCONFIG_SET_FLAG, key, value, 0),
         "set %s on a %s", key, type);
  }
  free(option_list);
  MUST_AS(ERROR_NAMESPACES, syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0),
          "mount a new %s", type);
  int mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, attributes);
  MUST_AS(ERROR_NAMESPACES, mount, "mount a new %s", type);
  close(context);
  return mount;
}

static void link_to(const char *path, const char *target) {
  char *parent_path = strndup(path, (size_t)(strrchr(path, '/') - path));
  if (!parent_path) fail("allocate a path");
  int parent = open_or_create(parent_path, true);
  /* A /tmp on a volume still has the last sandbox's. */
  unlinkat(parent, path + strlen(parent_path) + 1, 0);
  MUST(symlinkat(target, parent, path + strlen(parent_path) + 1), "make the link %s", path);
  close(parent);
  free(parent_path);
}

/* Returns a read-only mount of new_file. */
static int create_file_mount(const char *content, mode_t mode) {
  int file = openat(root, new_file, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0);
  MUST(file < 0 ? file : write(file, content, strlen(content)), "write a file in the sandbox");
  MUST(fchmod(file, mode), "set the mode of a file in the sandbox");
  close(file);
  int mount = (int)syscall(SYS_open_tree, root, new_file, OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC);
  MUST(mount, "bind a file in the sandbox");
  restrict_mount(mount, 0, NOSUID_NODEV | MOUNT_ATTR_RDONLY, new_file);
  return mount;
}

/* Mounts a file with this content on top of an open file. The mount keeps the new file alive. */
static void cover_file(int target, const char *path, const char *content, mode_t mode) {
  int mount = create_file_mount(content, mode);
  move_onto(mount, target, path);
  MUST(unlinkat(root, new_file, 0), "remove a file in the sandbox");
}

/* Covers a path with an empty file or folder that nobody may open. */
static void hide(const char *path) {
  int target = open_without_links(root, path + 1);
  struct stat kind;
  MUST(target < 0 ? target : fstat(target, &kind),
       errno == ELOOP ? "hide %s, which has been replaced by a link" : "hide %s", path);
  if (S_ISDIR(kind.st_mode)) {
    move_onto(create_file_system("tmpfs", "mode=0", NOSUID_NODEV | MOUNT_ATTR_RDONLY), target, path);
  } else {
    cover_file(target, path, "", 0);
  }
}

/* The kernel mounts a new proc only for a process that can see some proc with nothing covered. */
static void cover_meminfo_outside(const char *spare_folder, const char *source) {
  int whole = (int)syscall(SYS_open_tree, AT_FDCWD, "/proc",
                           OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
  MUST(whole, "bind /proc");
  move_onto(whole, open(spare_folder, O_PATH | O_CLOEXEC), spare_folder);
  move_onto(clone_mount(source, source, NOSUID_NODEV | MOUNT_ATTR_RDONLY),
            open("/proc/meminfo", O_PATH | O_CLOEXEC), "/proc/meminfo");
}

/*
 * The layers are named by descriptors, so that no character of a path is read as an option. The
 * lowest is optional, and so is the volume, without which the overlay is read-only.
 */
static int create_overlay(int lower, int lowest, const char *volume) {
  char options[256], *end = options;
  end += sprintf(end, "userxattr,index=off,metacopy=off,lowerdir=/proc/self/fd/%d", lower);
  if (lowest >= 0) end += sprintf(end, ":/proc/self/fd/%d", lowest);
  if (!volume) return create_file_system("overlay", options, NOSUID_NODEV | MOUNT_ATTR_RDONLY);
  int layers = open_without_links(AT_FDCWD, volume);
  MUST(layers, "open %s", volume);
  sprintf(end, ",upperdir=/proc/self/fd/%d/upper,workdir=/proc/self/fd/%d/work", layers, layers);
  int mount = create_file_system("overlay", options, NOSUID_NODEV);
  close(layers);
  return mount;
}

static void place_root(const char *place) {
  MUST(syscall(SYS_move_mount, root, "", AT_FDCWD, place, MOVE_MOUNT_F_EMPTY_PATH),
       "mount the sandbox's root");
}

static void track_top_mounts(void) {
  size_t count = 0;
  FOR_STEPS(step) count++;
  struct stat about;
  MUST(fstat(root, &about), "examine the sandbox's root");
  root_device = about.st_dev;
  top_mounts = calloc(count, sizeof *top_mounts);
  if (!top_mounts) fail("allocate a list of mounts");
}

/*
 * Replaces the finished root with an overlay of it on the image, and moves its mounts there. So no
 * step has met a file of the image, and each mount point covers whatever the image has at its path.
 */
static void put_image_beneath(const char *folder, const char *place) {
  int image = open_without_links(AT_FDCWD, folder);
  MUST(image, "open the image at %s", folder);
  int overlay = create_overlay(root, image, setting(STEP_IMAGE_VOLUME));
  close(image);
  for (struct top_mount *top = top_mounts; top < top_mounts + top_mount_count; top++) {
    top->copy = (int)syscall(SYS_open_tree, root, top->path + 1,
                             OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_RECURSIVE);
    MUST(top->copy, "show %s in an image", top->path);
  }
  char old_root[32];
  sprintf(old_root, "/proc/self/fd/%d", root);
  MUST(syscall(SYS_umount2, old_root, MNT_DETACH), "replace the sandbox's root");
  close(root);
  root = overlay;
  place_root(place);
  for (struct top_mount *top = top_mounts; top < top_mounts + top_mount_count; top++) {
    int target = open_without_links(root, top->path + 1);
    MUST(target, "reach %s in the image", top->path);
    move_onto(top->copy, target, top->path);
  }
}

static bool stages_folder(const struct step *step) {
  return step->kind == STEP_OVERLAY || step->kind == STEP_SUBSTITUTE;
}

/* Covers the host's folder in this mount namespace, so that no later step can bind the real one. */
static void stage_folder(const struct step *step) {
  const char *path = step->first;
  int real = open_without_links(AT_FDCWD, path);
  MUST(real, errno == ELOOP ? "stage %s, which has been replaced by a link" : "stage %s", path);
  move_onto(step->kind == STEP_OVERLAY ? create_overlay(real, -1, step->second)
                                       : clone_mount(step->second, path, NOSUID_NODEV),
            real, path);
}

void root_apply(const struct step *step) {
  const char *path = step->first, *detail = step->second;
  if (step->kind == STEP_BIND_READ) {
    bind_mount(detail, path, NOSUID_NODEV | MOUNT_ATTR_RDONLY);
  } else if (step->kind == STEP_BIND_WRITE) {
    bind_mount(detail, path, NOSUID_NODEV);
  } else if (step->kind == STEP_BIND_DEVICE || step->kind == STEP_MASK) {
    /* Read-only still lets data through, but keeps root from changing the host's node. */
    bind_mount(detail, path, MOUNT_ATTR_NOSUID | MOUNT_ATTR_RDONLY);
  } else if (step->kind == STEP_TMPFS || step->kind == STEP_LATE_TMPFS) {
    attach(create_file_system("tmpfs", detail, NOSUID_NODEV), path);
  } else if (step->kind == STEP_DEVPTS) {
    attach(create_file_system("devpts", detail, MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC), path);
  } else if (step->kind == STEP_PROC) {
    unsigned attributes = NOSUID_NODEV | MOUNT_ATTR_NOEXEC | MOUNT_ATTR_RDONLY;
    attach(create_file_system("proc", detail, attributes), path);
  } else if (step->kind == STEP_FOLDER) {
    close(open_or_create(path, true));
  } else if (step->kind == STEP_FILE) {
    close(open_or_create(path, false));
    MUST(write_file(root, path + 1, detail), "write %s", path);
  } else if (step->kind == STEP_LINK) {
    link_to(path, detail);
  } else if (step->kind == STEP_HIDE) {
    hide(path);
  } else if (step->kind == STEP_COVER) {
    cover_file(open_without_links(root, path + 1), path, detail, 0444);
  } else if (step->kind == STEP_MEMINFO_OUTSIDE) {
    cover_meminfo_outside(path, detail);
  } else if (step->kind == STEP_SEAL) {
    int mount = open_or_create(path, true);
    restrict_mount(mount, 0, MOUNT_ATTR_RDONLY, path);
    close(mount);
  } else if (step->kind == STEP_FREEZE_OUTSIDE) {
    int mount = open(path, O_PATH | O_CLOEXEC);
    /* If it is missing or is no mount, there is nothing to write to. */
    struct mount_attr how = {.attr_set = MOUNT_ATTR_RDONLY};
    syscall(SYS_mount_setattr, mount, "", AT_EMPTY_PATH | AT_RECURSIVE, &how, sizeof how);
    close(mount);
  } else if (step->kind == STEP_HIDE_OUTSIDE) {
    int cover = create_file_system("tmpfs", "", NOSUID_NODEV | MOUNT_ATTR_RDONLY);
    syscall(SYS_move_mount, cover, "", AT_FDCWD, path, MOVE_MOUNT_F_EMPTY_PATH);
    close(cover);
  }
}

/*
 * Builds the root on top of a folder of the host, whose own files stay accessible until
 * root_enter().
 */
int root_build(const char *place) {
  return root_build_with(place, root_apply);
}

int root_build_with(const char *place, void (*apply)(const struct step *step)) {
  const char *source = setting(STEP_ROOT_FROM);
  /* A jailer makes the devices that its VMM needs. */
  unsigned attributes = setting(STEP_ROOT_TAKES_DEVICES) ? MOUNT_ATTR_NOSUID : NOSUID_NODEV;
  FOR_STEPS(step) {
    if (stages_folder(step)) stage_folder(step);
  }
  root = source ? clone_mount(source, "/", NOSUID_NODEV)
                : create_file_system("tmpfs", "mode=755", attributes);
  place_root(place);
  const char *image = setting(STEP_IMAGE);
  if (image) track_top_mounts();
  FOR_STEPS(step) apply(step);
  if (image) put_image_beneath(image, place);
  /* A runtime starts outside the root, and must not meet a file of the tool's there. */
  FOR_STEPS(step) {
    if (stages_folder(step)) MUST(syscall(SYS_umount2, step->first, MNT_DETACH), "uncover %s", step->first);
  }
  return root;
}

/* Covers a folder of the host with a writable tmpfs, which root_enter() drops. */
void root_mount_spare(const char *folder) {
  move_onto(create_file_system("tmpfs", "mode=700", NOSUID_NODEV), open(folder, O_PATH | O_CLOEXEC),
            folder);
}

/* Goes on with the sealed root in the working directory. Covering files are written at this path. */
int root_resume(const char *spare_file) {
  root = open(".", O_PATH | O_CLOEXEC);
  MUST(root, "open the sandbox's root");
  top_mounts = NULL;
  new_file = spare_file;
  return root;
}

/* Without a new user namespace, a new mount would otherwise show on the host too. */
void root_detach(void) {
  MUST(syscall(SYS_mount, NULL, "/", NULL, MS_REC | MS_SLAVE, NULL), "part from the host's mounts");
}

/* For a /proc that a runtime has mounted writable. */
void root_seal_proc(void) {
  int proc = open("/proc", O_PATH | O_CLOEXEC);
  restrict_mount(proc, AT_RECURSIVE, MOUNT_ATTR_RDONLY, "/proc");
  close(proc);
}

void root_enter(int built) {
  MUST(fchdir(built), "enter the sandbox's root");
  MUST(syscall(SYS_pivot_root, ".", "."), "switch to the sandbox's root");
  MUST(syscall(SYS_umount2, ".", MNT_DETACH), "drop the host's root");
  close(built);
}

/* A launcher's mount may be locked in place, but a copy of it can become the root. */
void root_enter_copy(int tree) {
  root = (int)syscall(SYS_open_tree, tree, "",
                      OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | AT_EMPTY_PATH | AT_RECURSIVE);
  MUST(root, "bind the sandbox's root");
  place_root("/");
  root_enter(root);
}

/* Applies the steps to the root that this process is already in. */
void root_amend(void) {
  root = open("/", O_PATH | O_CLOEXEC);
  MUST(root, "open the sandbox's root");
  FOR_STEPS(step) root_apply(step);
  close(root);
}

/*
 * Divides the steps of a root between a fork server and each of its sandboxes. The server makes the
 * read-only root, and mounts the host's files in it. A sandbox gets a copy of those mounts, and adds
 * every file system that could hold something of its own.
 */
#include "init.h"

#include <linux/mount.h>
#include <sys/random.h>
#include <sys/stat.h>

/* A folder that every /proc has, and that no step needs. */
static const char SPARE_FOLDER[] = "/proc/fs";

/* For each step, whether it is left to the sandbox. */
static bool *is_own;
static size_t shared_steps;

static bool lies_in(const char *path, const char *folder) {
  size_t length = strlen(folder);
  return !strncmp(path, folder, length) && (length == 1 || !path[length] || path[length] == '/');
}

static bool makes_file_system(const struct step *step) {
  return step->kind == STEP_PROC || step->kind == STEP_DEVPTS || step->kind == STEP_TMPFS;
}

static bool starts_own_part(const struct step *step) {
  return makes_file_system(step) || step->kind == STEP_HIDE || step->kind == STEP_COVER;
}

static bool binds(const struct step *step) {
  return step->kind == STEP_BIND_READ || step->kind == STEP_BIND_WRITE ||
         step->kind == STEP_BIND_DEVICE;
}

static bool lies_in_own_part(const struct step *step) {
  for (const struct step *earlier = steps; earlier < step; earlier++) {
    if (!starts_own_part(earlier)) continue;
    if (lies_in(step->first, earlier->first)) return true;
    /* Taken in the other order, these two would give another tree. */
    if (binds(step) && lies_in(earlier->first, step->first)) REFUSE("share %s", step->first);
  }
  return false;
}

static void apply_if_shared(const struct step *step) {
  if (step->kind == STEP_OVERLAY || step->kind == STEP_SUBSTITUTE || step->kind == STEP_IMAGE_VOLUME) {
    REFUSE("share a volume");
  }
  bool is_nested = lies_in_own_part(step);
  is_own[step - steps] = is_nested || starts_own_part(step);
  if (!is_own[step - steps]) {
    root_apply(step);
  } else if (makes_file_system(step) && !is_nested) {
    root_apply(&(struct step){.kind = STEP_FOLDER, .first = step->first});
  }
}

/*
 * For each shared bind, what was mounted. The host can move or remove a mount point only if that lies
 * in one of its own folders.
 */
static struct mounted {
  struct file_id {
    uint64_t inode;
    uint32_t major, minor;
  } file;
  bool is_in_bind;
} *mounts;

static bool is_shared_bind(const struct step *step) {
  return binds(step) && !is_own[step - steps];
}

/* Fails if the file is missing, or lacks these attributes. */
static bool identify(const char *path, uint64_t attributes, struct file_id *id) {
  struct statx about;
  if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_INO, &about) < 0) return false;
  *id = (struct file_id){about.stx_ino, about.stx_dev_major, about.stx_dev_minor};
  return (about.stx_attributes & attributes) == attributes;
}

static bool is_file(const char *path, struct file_id id, uint64_t attributes) {
  struct file_id now;
  return identify(path, attributes, &now) && !memcmp(&now, &id, sizeof id);
}

static void record_mounts(void) {
  FOR_STEPS(step) {
    if (!is_shared_bind(step)) continue;
    struct mounted *mounted = &mounts[step - steps];
    if (!identify(step->first + 1, STATX_ATTR_MOUNT_ROOT, &mounted->file)) {
      REFUSE("share %s", step->first);
    }
    for (const struct step *other = steps; other < steps + shared_steps; other++) {
      mounted->is_in_bind |= other != step && binds(other) && lies_in(step->first, other->first);
    }
  }
}

/* Leaves the working directory at the root, which is how a new mount namespace finds its copy. */
void shared_root_build(void) {
  FOR_STEPS(step) shared_steps++;
  is_own = calloc(shared_steps, sizeof *is_own);
  mounts = calloc(shared_steps, sizeof *mounts);
  if (!is_own || !mounts) fail("allocate a list of steps");
  int root = root_build_with("/", apply_if_shared);
  root_mount_spare(SPARE_FOLDER);
  MUST(fchdir(root), "enter the shared root");
  close(root);
  record_mounts();
}

/* Tells whether each shared mount is still in its place, and shows what its source now names. */
bool shared_root_is_current(void) {
  FOR_STEPS(step) {
    if (!is_shared_bind(step)) continue;
    const struct mounted *mounted = &mounts[step - steps];
    if (!is_file(step->second, mounted->file, 0) ||
        (mounted->is_in_bind && !is_file(step->first + 1, mounted->file, STATX_ATTR_MOUNT_ROOT))) {
      return false;
    }
  }
  return true;
}

static bool masks_proc_file(const struct step *step) {
  return step->kind == STEP_BIND_DEVICE && lies_in(step->first, "/proc");
}

/* Copying the last mask takes one call instead of ten. Nobody can swap a path in the new /proc. */
static void apply_own(const struct step *step) {
  static const struct step *last;
  if (last && masks_proc_file(last) && masks_proc_file(step) && !strcmp(step->second, last->second)) {
    MUST(syscall(SYS_mount, last->first + 1, step->first + 1, NULL, MS_BIND, NULL), "mask %s",
         step->first);
  } else {
    root_apply(step);
  }
  last = step;
}

/* Takes the remaining steps, and returns the root. */
int shared_root_complete(void) {
  /* All sandboxes write in the spare folder, and the tool can read this name among its mounts. */
  static char new_file[sizeof SPARE_FOLDER + 24];
  unsigned long long name;
  MUST(getrandom(&name, sizeof name, 0), "name a file");
  snprintf(new_file, sizeof new_file, "%s/%llx", SPARE_FOLDER, name);
  int root = root_resume(new_file);
  for (size_t i = 0; i < shared_steps; i++) {
    if (is_own[i]) apply_own(&steps[i]);
  }
  return root;
}

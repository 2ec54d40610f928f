/*
 * Divides the steps of a root between a fork server and each of its sandboxes. The server makes the
 * read-only root, and mounts the host's files in it. A sandbox gets a copy of those mounts, and adds
 * every file system that could hold something of its own.
 */
#include "init.h"

#include <sys/random.h>
#include <sys/stat.h>

/* A folder that every /proc has, and that no step needs. */
static const char SPARE_FOLDER[] = "/proc/fs";

/* For each step, whether it is left to the sandbox. */
static bool *is_own;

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

static size_t shared_steps;

/* Leaves the working directory at the root, which is how a new mount namespace finds its copy. */
void shared_root_build(void) {
  FOR_STEPS(step) shared_steps++;
  is_own = calloc(shared_steps, sizeof *is_own);
  if (!is_own) fail("allocate a list of steps");
  int root = root_build_with("/", apply_if_shared);
  root_mount_spare(SPARE_FOLDER);
  MUST(fchdir(root), "enter the shared root");
  close(root);
}

/* Tells whether each shared mount is still in its place, and shows what its source now names. */
bool shared_root_is_current(void) {
  FOR_STEPS(step) {
    if (!binds(step) || is_own[step - steps]) continue;
    struct statx source, shown;
    if (statx(AT_FDCWD, step->second, AT_SYMLINK_NOFOLLOW, STATX_INO, &source) < 0 ||
        statx(AT_FDCWD, step->first + 1, AT_SYMLINK_NOFOLLOW, STATX_INO, &shown) < 0 ||
        !(shown.stx_attributes & STATX_ATTR_MOUNT_ROOT) || shown.stx_ino != source.stx_ino ||
        shown.stx_dev_major != source.stx_dev_major || shown.stx_dev_minor != source.stx_dev_minor) {
      return false;
    }
  }
  return true;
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
    if (is_own[i]) root_apply(&steps[i]);
  }
  return root;
}

/* What takes a user namespace. */
#include "helper.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/wait.h>

static bool write_text(const char *path, const char *text) {
  int file = open(path, O_WRONLY | O_CLOEXEC);
  bool fine = file >= 0 && write(file, text, strlen(text)) > 0;
  close_quietly(file);
  return fine;
}

/* The user and the group keep their numbers. */
static bool enter_user_namespace(int others) {
  char user[32], group[32];
  snprintf(user, sizeof user, "%1$u %1$u 1", geteuid());
  snprintf(group, sizeof group, "%1$u %1$u 1", getegid());
  return unshare(CLONE_NEWUSER | others) == 0 && write_text("/proc/self/setgroups", "deny") &&
         write_text("/proc/self/uid_map", user) && write_text("/proc/self/gid_map", group);
}

static bool has_succeeded(pid_t child) {
  int status;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

/*
 * A tool can close a file to its own user, who must still review and remove it. In a user namespace,
 * the modes of the user's own files do not count. A half-made one cannot be left, so a child tries first.
 */
void override_own_modes(void) {
  if (geteuid() == 0) return;
  pid_t child = fork();
  if (child == 0) _exit(!enter_user_namespace(0));
  if (has_succeeded(child) && !enter_user_namespace(0)) exit(1);
}

/* Mounts an overlay as a sandbox will. Without extended attributes, it could not replace a folder. */
bool try_overlay(int lower, int volume) {
  int work = open_folder((struct place){volume, "work"});
  bool has_attributes = work >= 0 && fsetxattr(work, "user.probe", "y", 1, 0) == 0;
  close_quietly(work);
  if (!has_attributes) return false;
  pid_t child = fork();
  if (child == 0) {
    /* Both must be opened again, since an overlay takes only mounts of its own namespace. */
    char real[PATH_MAX], link[32], options[160];
    snprintf(link, sizeof link, "/proc/self/fd/%d", lower);
    if (!realpath(link, real) || fchdir(volume) < 0 || !enter_user_namespace(CLONE_NEWNS)) _exit(1);
    snprintf(options, sizeof options,
             "userxattr,index=off,metacopy=off,lowerdir=/proc/self/fd/%d,upperdir=upper,workdir=work",
             open(real, O_PATH));
    _exit(mount("overlay", ".", "overlay", 0, options) < 0);
  }
  return has_succeeded(child);
}

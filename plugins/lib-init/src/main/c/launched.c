/*
 * For an init that a rung's launcher has started. The launcher may be anyone's, so the init first
 * checks what it was meant to do, and changes nothing before that. It then completes the sandbox.
 */
#include "init.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <sched.h>
#include <sys/stat.h>

#define REQUIRE(condition, ...) \
  do { \
    if (!(condition)) { \
      errno = EPERM; \
      fail("confine a tool, since the rung's launcher " __VA_ARGS__); \
    } \
  } while (0)

static bool is_same_file(int folder, const char *path, const char *other_path) {
  struct stat one, other;
  return fstatat(folder, path, &one, 0) == 0 && stat(other_path, &other) == 0 &&
         one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}

static bool links_to(const char *path, const char *target) {
  char text[64] = "";
  MUST(readlink(path, text, sizeof text - 1), "read %s", path);
  return !strcmp(text, target);
}

static void check_namespaces(void) {
  REQUIRE(getpid() == 1, "did not make the init the first process of a pid namespace");
  REQUIRE(access("/.init", F_OK) == 0, "did not enter the sandbox's root");
  REQUIRE(access("/proc/self", F_OK) == 0 && links_to("/proc/self", "1"),
          "did not mount a new /proc");
  REQUIRE(is_same_file(AT_FDCWD, "/.init", "/proc/self/exe"), "did not enter the sandbox's root");
  FOR_STEPS(step) {
    if (step->kind != STEP_HOST_NAMESPACE) continue;
    REQUIRE(!links_to(step->first, step->second), "made no %s namespace",
            strrchr(step->first, '/') + 1);
  }
}

/* Returns whether loopback is up. Some kernels put idle tunnel devices in every namespace. */
static bool check_interfaces(void) {
  struct ifaddrs *all;
  bool has_loopback = false;
  MUST(getifaddrs(&all), "list the network interfaces");
  for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
    if (!(one->ifa_flags & IFF_UP)) continue;
    REQUIRE(one->ifa_flags & IFF_LOOPBACK, "gave the sandbox the interface %s", one->ifa_name);
    has_loopback = true;
  }
  freeifaddrs(all);
  return has_loopback;
}

/*
 * After chroot(), the host's files are still mounted, and the kernel refuses a user namespace.
 * setns() shows whether that was done, since it moves the caller to the namespace's real root.
 * Where it is not permitted, a chroot stays, and namespaces_renumber_user() then fails.
 */
static void replace_chroot(void) {
  int root = open("/", O_PATH | O_CLOEXEC), mounts = open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC);
  MUST(root | mounts, "open the sandbox's root");
  if (setns(mounts, CLONE_NEWNS) == 0 && !is_same_file(root, ".", "/")) root_enter_copy(root);
  close(root);
  close(mounts);
}

/* Needs the capabilities that the launcher left, but only for what the launcher has not done. */
void launched_enter(void) {
  if (!setting(STEP_HOST_NAMESPACE)) return;
  check_namespaces();
  if (!check_interfaces()) namespaces_raise_loopback();
  char name[256] = "";
  gethostname(name, sizeof name - 1);
  if (strcmp(name, setting(STEP_HOSTNAME))) namespaces_set_hostname();
  replace_chroot();
}

/* Runs in the init's own user and mount namespaces, where it has every capability. */
void launched_complete(void) {
  if (!setting(STEP_HOST_NAMESPACE)) return;
  namespaces_hide_cgroups();
  root_amend();
}

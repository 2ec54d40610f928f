#include "init.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static void map(int own_proc, const char *file, enum step_kind inside, unsigned outside) {
  char line[64];
  snprintf(line, sizeof line, "%s %u 1", setting(inside), outside);
  MUST_AS(ERROR_NAMESPACES, write_file(own_proc, file, line),
          "use namespaces (write /proc/self/%s)", file);
}

/* Closes the descriptor of /proc/self. */
static void map_ids(int own_proc, uid_t uid, gid_t gid) {
  /* An emulated kernel may have no setgroups file, and then does not need one. */
  if (write_file(own_proc, "setgroups", "deny") < 0 && !setting(STEP_OWN_KERNEL)) {
    fail_as(ERROR_NAMESPACES, "use namespaces (deny setgroups)");
  }
  map(own_proc, "uid_map", STEP_UID, uid);
  map(own_proc, "gid_map", STEP_GID, gid);
  close(own_proc);
}

int namespaces_open_proc(void) {
  int own_proc = open("/proc/self", O_PATH | O_CLOEXEC);
  MUST_AS(ERROR_NAMESPACES, own_proc, "use namespaces (open /proc/self)");
  return own_proc;
}

/* Gives the caller's user and group, and no other, a number in the new user namespace. */
void namespaces_map(uid_t uid, gid_t gid) {
  map_ids(namespaces_open_proc(), uid, gid);
}

/*
 * Leaves the user namespace that all sandboxes of a fork server start in, so that the kernel counts
 * this one's processes apart. Takes a writable /proc/self, and closes it.
 */
void namespaces_separate_user(int own_proc) {
  uid_t uid = geteuid();
  gid_t gid = getegid();
  MUST_AS(ERROR_NAMESPACES, unshare(CLONE_NEWUSER), "create namespaces");
  map_ids(own_proc, uid, gid);
}

/*
 * A runtime starts the init as uid 0, and programs that see that id try what only root can do. In
 * another user namespace, the same user has an ordinary id.
 */
void namespaces_renumber_user(void) {
  if (!setting(STEP_UID)) return;
  uid_t uid = geteuid();
  gid_t gid = getegid();
  bool hosts_proc = !setting(STEP_OWN_KERNEL);
  MUST_AS(ERROR_NAMESPACES, unshare(CLONE_NEWUSER | (hosts_proc ? CLONE_NEWNS : 0)),
          "use namespaces (give the tool an ordinary id)");
  namespaces_map(uid, gid);
  if (hosts_proc) root_seal_proc();
}

/* Call this after joining the sandbox's cgroups, so that they are the root of what it sees. */
void namespaces_hide_cgroups(void) {
  MUST_AS(ERROR_NAMESPACES, unshare(CLONE_NEWCGROUP),
          "use namespaces (hide the cgroups)");
}

void namespaces_configure(void) {
  namespaces_hide_cgroups();
  namespaces_set_hostname();
  namespaces_raise_loopback();
}

void namespaces_set_hostname(void) {
  const char *name = setting(STEP_HOSTNAME);
  MUST_AS(ERROR_NAMESPACES, sethostname(name, strlen(name)),
          "use namespaces (set the host name)");
}

void namespaces_raise_loopback(void) {
  int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
  MUST_AS(ERROR_NAMESPACES, ioctl(any, SIOCSIFFLAGS, &loopback),
          "use namespaces (bring up loopback)");
  close(any);
}

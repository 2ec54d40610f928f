#include "init.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

static void map(const char *file, enum step_kind inside, unsigned outside) {
  char line[64];
  snprintf(line, sizeof line, "%s %u 1", setting(inside), outside);
  MUST_AS(ERROR_NAMESPACES, write_file(AT_FDCWD, file, line),
          "use namespaces (write %s)", file);
}

/* Gives the caller's user and group, and no other, a number in the new user namespace. */
void namespaces_map(uid_t uid, gid_t gid) {
  MUST_AS(ERROR_NAMESPACES, write_file(AT_FDCWD, "/proc/self/setgroups", "deny"),
          "use namespaces (deny setgroups)");
  map("/proc/self/uid_map", STEP_UID, uid);
  map("/proc/self/gid_map", STEP_GID, gid);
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
  if (!hosts_proc) {
    /* An emulated kernel may have no setgroups file, and then does not need one. */
    write_file(AT_FDCWD, "/proc/self/setgroups", "deny");
    map("/proc/self/uid_map", STEP_UID, uid);
    map("/proc/self/gid_map", STEP_GID, gid);
    return;
  }
  namespaces_map(uid, gid);
  root_seal_proc();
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

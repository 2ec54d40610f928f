/* Which system calls the tool may make, and with which arguments. */
#include "filter.h"

#include <netinet/in.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "allowed.h"

/* From Linux 6.6, which may be newer than the headers. */
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif

enum { IOPRIO_WHO_PROCESS = 1 };
enum { SET_ID = S_ISUID | S_ISGID, CREATING = O_CREAT | (O_TMPFILE & ~O_DIRECTORY) };

static void for_all(const short *calls, size_t count, uint32_t action) {
  for (size_t i = 0; i < count; i++) RULE(calls[i], action);
}
#define ALL(action, ...) \
  for_all((const short[]){__VA_ARGS__}, COUNT(((const short[]){__VA_ARGS__})), action)

/* Outside the sandbox, such a file would run with the rights of the host's user. */
static void forbid_set_id_files(void) {
  RULE(SYS_fchmod, DENY(EPERM), {1, HAS_ANY, SET_ID});
  RULE(SYS_fchmodat, DENY(EPERM), {2, HAS_ANY, SET_ID});
  RULE(SYS_mknodat, DENY(EPERM), {2, HAS_ANY, SET_ID});
  RULE(SYS_openat, DENY(EPERM), {2, HAS_ANY, CREATING}, {3, HAS_ANY, SET_ID});
#ifdef __x86_64__
  RULE(SYS_chmod, DENY(EPERM), {1, HAS_ANY, SET_ID});
  RULE(SYS_mknod, DENY(EPERM), {1, HAS_ANY, SET_ID});
  RULE(SYS_creat, DENY(EPERM), {1, HAS_ANY, SET_ID});
  RULE(SYS_open, DENY(EPERM), {1, HAS_ANY, CREATING}, {2, HAS_ANY, SET_ID});
#endif
}

/* The init must stay able to watch and end the tool, which runs as the same user. */
static void protect_init(bool shared, int abi, uint32_t last_own_task) {
  static const struct {
    short call, argument;
  } targeted[] = {{SYS_tkill, 0},          {SYS_tgkill, 0},
               {SYS_rt_sigqueueinfo, 0}, {SYS_rt_tgsigqueueinfo, 0},
               {SYS_kill, 0},           {SYS_prlimit64, 0},
               {SYS_sched_setaffinity, 0}, {SYS_sched_setparam, 0},
               {SYS_sched_setscheduler, 0}, {SYS_sched_setattr, 0},
               {SYS_setpriority, 1},    {SYS_ioprio_set, 1}};
  RULE(SYS_setpriority, DENY(EPERM), {0, DIFFERS, PRIO_PROCESS});
  RULE(SYS_ioprio_set, DENY(EPERM), {0, DIFFERS, IOPRIO_WHO_PROCESS});
  RULE(SYS_fcntl, DENY(EPERM), {1, EQUALS, F_SETSIG});
  /* A lease on a file that it may only read would hold up the host's own writers. */
  RULE(SYS_fcntl, DENY(EINVAL), {1, EQUALS, F_SETLEASE});
  if (shared) {
    /*
     * Landlock scopes signals from version 6, and runtimes send this one too often for broker.c to
     * handle it.
     */
    if (abi >= 6) RULE(SYS_tgkill, SECCOMP_RET_ALLOW);
    RULE(SYS_kill, SECCOMP_RET_USER_NOTIF);
  }
  for (size_t i = 0; i < COUNT(targeted); i++) {
    unsigned pid = (unsigned)targeted[i].argument;
    if (shared) {
      RULE(targeted[i].call, SECCOMP_RET_USER_NOTIF, {pid, DIFFERS, 0});
    } else {
      RULE(targeted[i].call, DENY(EPERM), {pid, DIFFERS, 0}, {pid, AT_MOST, last_own_task});
    }
  }
}

/*
 * A filter cannot see which process a descriptor stands for. Linux itself keeps the first process of
 * a pid namespace from the signals of the others, and Landlock keeps the host's from version 6.
 */
static void choose_process_descriptors(bool shared, int abi) {
  if (shared && abi < 6) ALL(DENY(ENOSYS), SYS_pidfd_open, SYS_pidfd_send_signal);
  if (setting(STEP_EMULATED_KERNEL)) RULE(SYS_pidfd_send_signal, DENY(ENOSYS));
}

/* The init is not dumpable, and lies outside the tool's Landlock domain, as the host's processes do. */
static void allow_tracing(void) {
  ALL(SECCOMP_RET_ALLOW, SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev);
}

static void choose_sockets(bool shared, int abi) {
  if (setting(STEP_LOOPBACK_ONLY)) loopback_add_rules();
  /* A read-only mount does not stop connect(), and before version 9 neither does Landlock. */
  if (abi >= 9 || !setting(STEP_HOST_SOCKETS_IN_SIGHT)) {
    RULE(SYS_socket, SECCOMP_RET_ALLOW, {0, EQUALS, AF_UNIX});
  } else {
    /* A datagram needs no connect() to reach a name. The kernel takes SOCK_RAW for SOCK_DGRAM. */
    RULE(SYS_socketpair, DENY(EACCES), {1, HAS_ANY, SOCK_DGRAM});
  }
  if (connect_is_brokered()) {
    RULE(SYS_socket, SECCOMP_RET_ALLOW, {0, EQUALS, AF_UNIX}, {1, HAS_NONE, SOCK_DGRAM});
    RULE(SYS_connect, SECCOMP_RET_USER_NOTIF);
    /* The broker could not connect for a process that is not dumpable. No dump is made anyway. */
    RULE(SYS_prctl, DENY(0), {0, EQUALS, PR_SET_DUMPABLE});
  }
  RULE(SYS_socketpair, DENY(EAFNOSUPPORT), {0, DIFFERS, AF_UNIX});
  if (!shared) {
    RULE(SYS_socket, SECCOMP_RET_ALLOW, {0, EQUALS, AF_INET}, {2, AT_MOST, IPPROTO_UDP});
    RULE(SYS_socket, SECCOMP_RET_ALLOW, {0, EQUALS, AF_INET6}, {2, AT_MOST, IPPROTO_UDP});
    /* NETLINK_ROUTE, which lists interfaces. */
    RULE(SYS_socket, SECCOMP_RET_ALLOW, {0, EQUALS, AF_NETLINK}, {2, EQUALS, 0});
  }
  RULE(SYS_socket, DENY(EAFNOSUPPORT));
}

/* These calls allocate memory that no process's statistics in /proc show. */
static void forbid_unmetered_memory(void) {
  ALL(DENY(ENOSYS), SYS_memfd_create, SYS_shmget, SYS_msgget, SYS_semget);
  RULE(SYS_mmap, DENY(EPERM), {3, HAS_ANY, MAP_SHARED}, {3, HAS_ANY, MAP_ANONYMOUS});
}

static void forbid_attributes(void) {
  ALL(DENY(EOPNOTSUPP), SYS_getxattr, SYS_lgetxattr, SYS_listxattr, SYS_llistxattr, SYS_setxattr,
      SYS_lsetxattr, SYS_fsetxattr, SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr);
}

/* Only one user and one group exist in the sandbox, so any other owner would be an error. */
static void ignore_chown(void) {
  ALL(DENY(0), SYS_fchown, SYS_fchownat);
#ifdef __x86_64__
  ALL(DENY(0), SYS_chown, SYS_lchown);
#endif
}

/* Blocks what namespaces would have isolated and Landlock does not cover. */
static void restrict_shared_host(int abi) {
  /*
   * These calls succeed without effect. All processes then stay in one group, which a single kill()
   * ends however fast they fork.
   */
  ALL(DENY(0), SYS_setsid, SYS_setpgid);
  ALL(DENY(ENOSYS), SYS_shmget, SYS_shmat, SYS_shmctl, SYS_semget, SYS_semop, SYS_semtimedop,
      SYS_semctl, SYS_msgget, SYS_msgsnd, SYS_msgrcv, SYS_msgctl);
  forbid_attributes();
  ALL(SECCOMP_RET_USER_NOTIF, SYS_fchmod, SYS_fchmodat, SYS_fchown, SYS_fchownat, SYS_utimensat);
#ifdef __x86_64__
  ALL(SECCOMP_RET_USER_NOTIF, SYS_chmod, SYS_chown, SYS_lchown);
  ALL(DENY(ENOSYS), SYS_utime, SYS_utimes, SYS_futimesat);
  if (abi < 3) RULE(SYS_open, DENY(EACCES), {1, HAS_ANY, O_TRUNC}, {1, HAS_NONE, O_ACCMODE});
  RULE(SYS_open, DENY(EACCES), {1, HAS_ANY, O_WRONLY}, {1, HAS_ANY, O_RDWR});
#endif
  /* Landlock asks no right for a file that is opened for neither reading nor writing. */
  RULE(SYS_openat, DENY(EACCES), {2, HAS_ANY, O_WRONLY}, {2, HAS_ANY, O_RDWR});
  if (abi < 3) {
    RULE(SYS_openat, DENY(EACCES), {2, HAS_ANY, O_TRUNC}, {2, HAS_NONE, O_ACCMODE});
    RULE(SYS_truncate, SECCOMP_RET_USER_NOTIF);
  }
  RULE(SYS_fcntl, DENY(EPERM), {1, EQUALS, F_SETOWN});
  RULE(SYS_fcntl, DENY(EPERM), {1, EQUALS, F_SETOWN_EX});
  /* Only the terminal range, with FIONREAD and FIONBIO: others change files opened for reading. */
  RULE(SYS_ioctl, DENY(ENOTTY), {1, AT_MOST, 0x53ff});
  RULE(SYS_ioctl, DENY(ENOTTY), {1, ABOVE, 0x54ff});
}

static bool needs_broker(void) {
  return setting(STEP_SHARED_HOST) || setting(STEP_SHOW_MEMORY) || setting(STEP_SHOW_PROCESSORS) ||
         setting(STEP_REPORT_ATTEMPTS) || connect_is_brokered() || setting(STEP_LOOPBACK_ONLY);
}

static void add_broker_rules(void) {
  /* A listener of the tool's own would be asked before the init's. */
  RULE(SYS_seccomp, DENY(EINVAL), {1, HAS_ANY, SECCOMP_FILTER_FLAG_NEW_LISTENER});
  if (setting(STEP_SHOW_MEMORY)) RULE(SYS_sysinfo, SECCOMP_RET_USER_NOTIF);
  if (setting(STEP_SHOW_PROCESSORS)) RULE(SYS_sched_getaffinity, SECCOMP_RET_USER_NOTIF);
  if (setting(STEP_REPORT_ATTEMPTS)) attempts_add_rules();
}

/* Returns the descriptor on which broker.c is asked, or -1 if nothing is brokered. */
int policy_apply(pid_t last_own_task) {
  bool shared = setting(STEP_SHARED_HOST), brokered = needs_broker();
  int abi = landlock_abi();
  filter_begin();
  RULE(SYS_clone, DENY(EPERM),
       {0, HAS_ANY,
        CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS |
            CLONE_NEWCGROUP});
  forbid_set_id_files();
  protect_init(shared, abi, (uint32_t)last_own_task);
  choose_process_descriptors(shared, abi);
  choose_sockets(shared, abi);
  /* An emulated kernel has no I/O priorities, and ionice would refuse to run its command. */
  if (setting(STEP_EMULATED_KERNEL)) RULE(SYS_ioprio_set, DENY(0));
  if (setting(STEP_ALLOW_TRACE)) allow_tracing();
  if (meter_is_strict()) forbid_unmetered_memory();
  if (shared) restrict_shared_host(abi);
  if (setting(STEP_NO_ATTRIBUTES)) forbid_attributes();
  if (setting(STEP_IGNORE_CHOWN)) ignore_chown();
  if (brokered) add_broker_rules();
  filter_allow_only(ALLOWED, COUNT(ALLOWED));
  int listener = filter_install(brokered);
  MUST(listener, "install the seccomp filter");
  return brokered ? listener : -1;
}

/* For a runtime whose own kernel lets a tracer change a call after the tool's filter has seen it. */
void policy_apply_to_runtime(void) {
  filter_begin();
  forbid_set_id_files();
  RULE(SYS_fchmodat2, DENY(EPERM), {2, HAS_ANY, SET_ID});
  filter_allow_rest();
  MUST(filter_install(false), "install the runtime's seccomp filter");
}

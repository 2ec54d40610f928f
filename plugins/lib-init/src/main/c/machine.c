/*
 * Creates the sandbox when the init is the first process of a guest kernel. Work that is the same
 * for every tool is done before the host takes its snapshot. The rest is done when a restored guest
 * gets its SETUP.
 */
#include "init.h"

#include <glob.h>
#include <linux/random.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <time.h>

#include <linux/vm_sockets.h>

enum { MAX_OPEN_FILES = 1 << 19 };

static bool by_vsock;
static int tool_cgroup_procs = -1, tool_events = -1;

static void mount_new(const char *type, const char *path) {
  mkdir(path, 0755);
  MUST(mount(type, path, type, 0, NULL), "mount the guest's %s", path);
}

/* The modules' names sort in the order in which they must be loaded. */
static void load_modules(void) {
  glob_t found;
  if (glob("/modules/*", 0, NULL, &found)) return;
  for (size_t i = 0; i < found.gl_pathc; i++) {
    int fd = open(found.gl_pathv[i], O_RDONLY | O_CLOEXEC);
    MUST(syscall(SYS_finit_module, fd, "", 0), "load the guest's %s", found.gl_pathv[i]);
    close(fd);
    unlink(found.gl_pathv[i]);
  }
  globfree(&found);
}

static int try_link(int link) {
  if (!by_vsock) {
    char pattern[32];
    glob_t found;
    snprintf(pattern, sizeof pattern, "/dev/vport*p%d", link);
    if (glob(pattern, 0, NULL, &found)) return -1;
    int port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
    globfree(&found);
    return port;
  }
  int fd = socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);
  MUST(fd, "make a vsock");
  struct sockaddr_vm host = {
      .svm_family = AF_VSOCK, .svm_port = (unsigned)link, .svm_cid = VMADDR_CID_HOST};
  if (connect(fd, (struct sockaddr *)&host, sizeof host) == 0) return fd;
  close(fd);
  return -1;
}

static int open_link(int link) {
  int fd;
  while ((fd = try_link(link)) < 0) usleep(2000);
  return fd;
}

/*
 * Echoes bytes until the host sends GO. The snapshot is taken during this loop, and breaks a vsock,
 * so the loop reconnects.
 */
static int await_host(void) {
  for (int fd = open_link(CHANNEL_PORT);; usleep(1000)) {
    char byte;
    while (read(fd, &byte, 1) == 1) {
      if (byte == GO) return fd;
      if (write(fd, &byte, 1) < 0) break;
    }
    if (by_vsock) {
      close(fd);
      fd = open_link(CHANNEL_PORT);
    }
  }
}

void machine_boot(const char *link) {
  by_vsock = !strcmp(link, "vsock");
  mount_new("devtmpfs", "/dev");
  /* The kernel may have left these closed, and the channel must not land on one. */
  int console = open("/dev/console", O_RDWR | O_NOCTTY);
  if (console < 0) console = open("/dev/null", O_RDWR);
  for (int fd = 0; fd < 3; fd++) dup2(console, fd);
  channel_out = -1;
  if (!by_vsock && strcmp(link, "serial")) {
    REFUSE("reach the host by the unknown link \"%s\"", link);
  }
  mount_new("cgroup2", "/cgroup");
  MUST(write_file(AT_FDCWD, "/cgroup/cgroup.subtree_control", "+memory +pids"),
       "have the guest's kernel limit memory and processes");
  MUST(mkdir("/cgroup/tool", 0755), "make the tool's cgroup");
  MUST(write_file(AT_FDCWD, "/cgroup/tool/memory.oom.group", "1"), "group the tool's processes");
  tool_cgroup_procs = open("/cgroup/tool/cgroup.procs", O_WRONLY | O_CLOEXEC);
  tool_events = open("/cgroup/tool/memory.events", O_RDONLY | O_CLOEXEC);
  setrlimit(RLIMIT_NOFILE, &(struct rlimit){MAX_OPEN_FILES, MAX_OPEN_FILES});
  load_modules();
  namespaces_raise_loopback();
  channel_in = channel_out = await_host();
}

/* Every restored guest starts with the snapshot's random state and clock. */
static void reset_seed_and_clock(void) {
  struct {
    struct rand_pool_info pool;
    char bytes[128];
  } seed = {0};
  seed.pool.buf_size = snprintf(seed.bytes, sizeof seed.bytes, "%s", setting(STEP_SEED));
  seed.pool.entropy_count = 256;
  int pool = open("/dev/urandom", O_WRONLY | O_CLOEXEC);
  MUST(ioctl(pool, RNDADDENTROPY, &seed), "seed the guest's randomness");
  MUST(ioctl(pool, RNDRESEEDCRNG), "reseed the guest's randomness");
  close(pool);
  uint64_t now = setting_number(STEP_MICROS);
  struct timespec time = {(time_t)(now / 1000000), (long)(now % 1000000 * 1000)};
  MUST(clock_settime(CLOCK_REALTIME, &time), "set the guest's clock");
}

void machine_enter(void) {
  reset_seed_and_clock();
  FOR_STEPS(step) {
    if (step->kind == STEP_GUEST_LIMIT) {
      char path[64];
      snprintf(path, sizeof path, "/cgroup/tool/%s", step->first);
      MUST(write_file(AT_FDCWD, path, step->second), "set the guest's %s", step->first);
    }
  }
  namespaces_set_hostname();
  remote_mount("/host", open_link(FILES_PORT));
  /* The first root cannot be unmounted, so it is covered. It holds nothing of the host's. */
  int root = root_build("/");
  MUST(fchdir(root), "enter the sandbox's root");
  MUST(chroot("."), "switch to the sandbox's root");
  close(root);
}

/* Only the tool is limited, so the init survives to report that a limit was reached. */
void machine_limit_tool(void) {
  if (tool_cgroup_procs >= 0) MUST(write(tool_cgroup_procs, "0", 1), "join the tool's cgroup");
}

bool machine_ran_out_of_memory(void) {
  char text[512] = {0};
  return tool_events >= 0 && pread(tool_events, text, sizeof text - 1, 0) > 0 &&
         counts_oom_kill(text);
}

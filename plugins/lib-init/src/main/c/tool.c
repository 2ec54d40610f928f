/* The tool's process is forked and confined ahead, so that a launch is only an exec. */
#include "init.h"

#include <dirent.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <sys/stat.h>

static _Atomic pid_t leader;

/* Searches PATH as a shell does, but hands nothing to a shell. Returns why it failed. */
static int execute(char **command, char **environment) {
  if (strchr(command[0], '/')) {
    execve(command[0], command, environment);
    return errno;
  }
  environ = environment;
  const char *path = getenv("PATH");
  int error = ENOENT;
  while (path && *path) {
    char file[PATH_MAX];
    size_t length = strcspn(path, ":");
    if (snprintf(file, sizeof file, "%.*s/%s", (int)length, path, command[0]) < (int)sizeof file) {
      execve(file, command, environment);
      if (errno != ENOENT && errno != ENOTDIR) error = errno;
      if (error != ENOENT && error != EACCES) break;
    }
    path += length + (path[length] == ':');
  }
  return error;
}

/* The strings are the environment variables, an empty string, and the command. */
static int launch(void) {
  struct frame frame;
  while (frame = channel_read_header(), frame.type == FRAME_HOME_FILE) home_write_file(frame);
  char **environment = channel_read_strings(frame, FRAME_LAUNCH), **separator = environment;
  while (*separator && **separator) separator++;
  if (!separator[0] || !separator[1]) return EINVAL;
  *separator = NULL;
  if (frame.stream == JOINED_OUTPUT && dup2(1, 2) < 0) return errno;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  return execute(separator + 1, environment);
}

union rights {
  struct cmsghdr header;
  char buffer[CMSG_SPACE(sizeof(int))];
};

/* Sends or receives one number, and with it a descriptor unless that is -1. */
static ssize_t exchange(int control, bool sending, int *number, int *fd) {
  union rights rights = {
      .header = {.cmsg_len = CMSG_LEN(sizeof *fd), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
  struct iovec part = {number, sizeof *number};
  struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
  if (!sending || *fd >= 0) {
    message.msg_control = &rights;
    message.msg_controllen = sizeof rights;
  }
  memcpy(CMSG_DATA(&rights.header), fd, sizeof *fd);
  ssize_t count =
      sending ? sendmsg(control, &message, 0) : recvmsg(control, &message, MSG_CMSG_CLOEXEC);
  memcpy(fd, CMSG_DATA(&rights.header), sizeof *fd);
  return count;
}

/* Returns whether it saw the whole list. Under gVisor, that is far quicker than trying each number. */
static bool close_listed_at_exec(void) {
  DIR *open_files = opendir("/proc/self/fd");
  if (!open_files) return false;
  for (struct dirent *entry; errno = 0, entry = readdir(open_files);) {
    int fd = atoi(entry->d_name);
    if (fd >= 3) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }
  bool whole = !errno;
  closedir(open_files);
  return whole;
}

/*
 * Closes whatever a runtime left open. The flag is CLOSE_RANGE_CLOEXEC, from Linux 5.11. An old
 * gVisor refuses a number above INT_MAX.
 */
static void close_others_at_exec(void) {
  if (syscall(SYS_close_range, 3, INT_MAX, 1U << 2) == 0 || close_listed_at_exec()) return;
  for (int fd = 3; fd < 256; fd++) fcntl(fd, F_SETFD, FD_CLOEXEC);
}

/* The host may have ignored a signal. A sandbox with its own kernel inherits nothing from the host. */
static void reset_signals(void) {
  if (setting(STEP_OWN_KERNEL)) return;
  for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
}

/*
 * Without a pid namespace, the tool would outlive an init that is killed. So the init alone keeps
 * both ends of this pipe: when either closes, the kernel sends SIGKILL to the tool's group.
 */
static void die_with_init(int pipe[2]) {
  for (int end = 0; end < 2; end++) {
    MUST(fcntl(pipe[end], F_SETOWN, -getpid()), "tie the tool to its init");
    MUST(fcntl(pipe[end], F_SETSIG, SIGKILL), "tie the tool to its init");
    MUST(fcntl(pipe[end], F_SETFL, O_ASYNC), "tie the tool to its init");
  }
  close(pipe[0]);
  close(pipe[1]);
}

/* Until it executes the tool, this process has the channel, and the init waits. */
__attribute__((noreturn)) static void become_tool(int ends[3], int control, int death_pipe[2],
                                                  pid_t last_own_task) {
  int channel[] = {fcntl(channel_in, F_DUPFD_CLOEXEC, 3), fcntl(channel_out, F_DUPFD_CLOEXEC, 3)};
  MUST(channel[0] | channel[1], "move the channel");
  channel_in = channel[0];
  channel_out = channel[1];
  machine_limit_tool();
  for (int stream = 0; stream < 3; stream++) MUST(dup2(ends[stream], stream), "connect a stream");
  close_others_at_exec();
  reset_signals();
  MUST(setsid(), "give the tool a session");
  if (death_pipe[0] >= 0) die_with_init(death_pipe);
  umask((mode_t)setting_number(STEP_UMASK));
  MUST(chdir(setting(STEP_DIRECTORY)), "enter the working directory %s", setting(STEP_DIRECTORY));
  privileges_limit();
  shown_limits_pin();
  landlock_apply();
  home_make_links();
  int error = 0, broker = policy_apply(last_own_task), none = -1;
  if (broker >= 0) MUST(exchange(control, true, &error, &broker), "hand over the seccomp listener");
  loopback_check();
  channel_send_number(FRAME_READY, VERSION, (uint32_t)landlock_abi());
  error = launch();
  exchange(control, true, &error, &none);
  _exit(1);
}

/* The exec itself may be a call that the broker must answer. */
static void await_exec(int control, struct tool *tool) {
  while (!tool->exec_error) {
    struct pollfd events[] = {{control, POLLIN, 0}, {tool->broker, POLLIN, 0}};
    if (poll(events, COUNT(events), -1) < 0) continue;
    if (events[1].revents & POLLIN) broker_answer(tool->broker, tool->pid);
    if (events[0].revents && exchange(control, false, &tool->exec_error, &tool->broker) <= 0) break;
  }
}

/* Returns once the tool has been executed, or has failed to be. */
struct tool tool_start(pid_t last_own_task) {
  struct tool tool = {.broker = -1};
  int ends[3], control[2];
  for (int stream = 0; stream < 3; stream++) {
    int pipe[2];
    MUST(pipe2(pipe, O_CLOEXEC), "make a pipe");
    ends[stream] = pipe[stream != 0];
    tool.streams[stream] = pipe[stream == 0];
    fcntl(tool.streams[stream], F_SETFL, O_NONBLOCK);
    /* An emulated kernel has no quota of pipes, and makes each read expensive. */
    if (setting(STEP_EMULATED_KERNEL) && stream < 2) fcntl(pipe[0], F_SETPIPE_SZ, 2 * MAX_DATA);
  }
  MUST(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, control), "make a socket pair");
  int death_pipe[2] = {-1, -1};
  if (setting(STEP_SHARED_HOST)) MUST(pipe2(death_pipe, O_CLOEXEC), "make a pipe");
  tool.pid = fork();
  MUST(tool.pid, "fork the tool's process");
  if (tool.pid == 0) become_tool(ends, control[1], death_pipe, last_own_task);
  leader = tool.pid;
  for (int stream = 0; stream < 3; stream++) close(ends[stream]);
  close(control[1]);
  await_exec(control[0], &tool);
  close(control[0]);
  return tool;
}

bool tool_owns(pid_t pid) {
  if (setting(STEP_SHARED_HOST)) return pid > 0 && leader && getpgid(pid) == leader;
  return pid > 1;
}

/* Kills the tool and all that it started, with one system call. */
void tool_kill(void) {
  if (leader) kill(setting(STEP_SHARED_HOST) ? -leader : -1, SIGKILL);
}

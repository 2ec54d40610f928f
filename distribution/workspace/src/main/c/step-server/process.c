/* Starts, signals and kills steps, and opens connections. */
#include "server.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <termios.h>

enum { MAX_KILL_ROUNDS = 16, CONNECT_MS = 100 };

/* Gives the slot the master, and fills in the step's three streams. */
static bool open_terminal(struct slot *slot, const struct start *start, int ends[3]) {
  int master = slot->input = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
  char name[32];
  if (master < 0 || unlockpt(master) < 0 || ptsname_r(master, name, sizeof name)) return false;
  slot->outputs[0] = fcntl(master, F_DUPFD_CLOEXEC, 3);
  ends[0] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
  struct termios modes;
  if (slot->outputs[0] < 0 || ends[0] < 0 || tcgetattr(ends[0], &modes) < 0) return false;
  modes.c_iflag |= IUTF8;
  tcsetattr(ends[0], TCSANOW, &modes);
  ioctl(master, TIOCSWINSZ, &(struct winsize){.ws_row = start->rows, .ws_col = start->columns});
  return true;
}

static bool open_pipes(struct slot *slot, bool joined, int ends[3]) {
  for (int stream = 0; stream < (joined ? 2 : 3); stream++) {
    int pipe[2];
    if (pipe2(pipe, O_CLOEXEC) < 0) return false;
    ends[stream] = pipe[stream != 0];
    *(stream ? &slot->outputs[stream - 1] : &slot->input) = pipe[stream == 0];
    fcntl(pipe[stream == 0], F_SETFL, O_NONBLOCK);
  }
  return true;
}

/* Returns this process's variables, with TERM set unless that is empty. The caller frees the list. */
static char **variables_with(char *term) {
  size_t count = 0;
  while (environ[count]) count++;
  char **variables = calloc(count + 2, sizeof *variables), **next = variables;
  if (!variables) return NULL;
  if (*term && !getenv("TERM")) *next++ = term;
  memcpy(next, environ, count * sizeof *variables);
  return variables;
}

static int spawn(struct slot *slot, const int ends[3], char **command, char **variables) {
  static char folder[PATH_MAX];
  static volatile int error;
  static volatile bool has_session;
  if (!*folder && !getcwd(folder, sizeof folder)) *folder = 0;
  error = 0;
  int keys = slot->has_terminal ? keys_open(slot) : -1;
  pid_t pid = vfork();
  if (pid == 0) {
    /* Where the sandbox is one process group, this succeeds and does nothing. */
    has_session = setsid() >= 0 && getsid(0) == getpid();
    if (slot->has_terminal) ioctl(ends[0], TIOCSCTTY, 0);
    dup2(ends[0], 0);
    dup2(ends[1] < 0 ? 0 : ends[1], 1);
    dup2(ends[2] < 0 ? 1 : ends[2], 2);
    if (keys >= 0) keys_start_sender(keys);
    /* An earlier step may have made the folder anew. If it is gone, the old one will do. */
    (void)!chdir(folder);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execvpe(command[0], command, variables);
    error = errno;
    _exit(127);
  }
  if (pid < 0) error = errno;
  if (keys >= 0) close(keys);
  if (pid < 0) return error;
  slot->pid = pid;
  slot->has_session = has_session;
  return error;
}

/* After struct start come strings: the log's path, TERM=VALUE, and the command. Either may be empty. */
int process_start(struct slot *slot, int flags, char *payload, size_t length) {
  struct start start;
  if (length < sizeof start) exit(1);
  memcpy(&start, payload, sizeof start);
  size_t count = 0;
  for (size_t i = sizeof start; i < length; i++) count += !payload[i];
  if (count < 3) exit(1);
  char **strings = calloc(count + 1, sizeof *strings), *at = payload + sizeof start;
  if (!strings) return ENOMEM;
  for (size_t i = 0; i < count; i++, at += strlen(at) + 1) strings[i] = at;

  slot->has_terminal = flags & TERMINAL;
  slot->credit[0] = slot->credit[1] = start.window;
  slot->log_above = start.log_above;
  if (*strings[0] && asprintf(&slot->log_path, "%s/%s", getenv("TMPDIR") ?: "/tmp", strings[0]) > 0) {
    slot->log = open(slot->log_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  }
  int ends[] = {-1, -1, -1};
  char **variables = variables_with(strings[1]);
  bool ready = variables && (slot->has_terminal ? open_terminal(slot, &start, ends)
                                                : open_pipes(slot, flags & JOINED, ends));
  int error = ready ? spawn(slot, ends, strings + 2, variables) : errno;
  for (int stream = 0; stream < 3; stream++) close_once(&ends[stream]);
  free(variables);
  free(strings);
  return error;
}

static int try_address(struct slot *slot, const void *address, socklen_t size) {
  int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  int error = fd < 0 || connect(fd, address, size) < 0 ? errno : 0;
  if (error == EINPROGRESS) {
    /* Loopback refuses at once. A busy server may accept later, and the first write waits for it. */
    poll(&(struct pollfd){fd, POLLOUT, 0}, 1, CONNECT_MS);
    getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
  }
  if (error) return close_once(&fd), error;
  slot->input = fd;
  slot->outputs[0] = fcntl(fd, F_DUPFD_CLOEXEC, 3);
  return slot->outputs[0] < 0 ? errno : 0;
}

/* A server that listens on "localhost" may have taken either address. */
int connection_open(struct slot *slot, uint16_t port) {
  slot->is_connection = true;
  slot->credit[0] = WINDOW;
  struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct sockaddr_in6 six = {.sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  int error = try_address(slot, &four, sizeof four);
  return error == ECONNREFUSED && !try_address(slot, &six, sizeof six) ? 0 : error;
}

void process_signal(const struct slot *slot, int number) {
  if (slot->pid && !slot->has_exited) kill(slot->has_session ? -slot->pid : slot->pid, number);
}

void process_resize(const struct slot *slot, uint16_t rows, uint16_t columns) {
  if (slot->has_terminal) ioctl(slot->outputs[0], TIOCSWINSZ, &(struct winsize){.ws_row = rows, .ws_col = columns});
  keys_signal(slot, SIGWINCH);
}

/* A shell with job control puts each job in a group of its own. Returns whether it found any. */
static bool kill_other_groups(pid_t session) {
  DIR *processes = opendir("/proc");
  if (!processes) return false;
  bool found = false;
  for (struct dirent *entry; (entry = readdir(processes));) {
    pid_t pid = atoi(entry->d_name), group = pid > 0 && getsid(pid) == session ? getpgid(pid) : -1;
    if (group > 1 && group != session) found |= kill(-group, SIGKILL) == 0;
  }
  closedir(processes);
  return found;
}

/* Kills the step's session. What has left that counts as a background process. */
void process_kill(struct slot *slot) {
  slot->is_killed = true;
  if (slot->is_connection) {
    close_once(&slot->input);
    return close_once(&slot->outputs[0]);
  }
  if (slot->has_exited) return;
  /* The step's processes cannot be told from the others, so the whole sandbox must end. */
  if (!slot->has_session) exit(0);
  kill(-slot->pid, SIGKILL);
  for (int round = 0; round < MAX_KILL_ROUNDS && kill_other_groups(slot->pid);) round++;
}

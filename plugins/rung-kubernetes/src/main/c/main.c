/*
 * connector hold SECONDS            The first process of the connector's container.
 * connector install VERSION PATH... Its start hook, for which the tool's container waits.
 * connector start SECONDS           The first process of the tool's container. It becomes the init.
 * connector relay SECONDS           What the host executes. Its stdin and stdout are the host's.
 */
#include "connector.h"

#include <signal.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/un.h>

/* An abstract name, which only the containers of this pod share. */
static const struct sockaddr_un ADDRESS = {AF_UNIX, "\0aegis-init"};

/* Ends when the relay has ended, or has not come in time. The pod then ends too. */
static int hold(int seconds) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGUSR1);
  sigaddset(&signals, SIGTERM);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  int got = sigtimedwait(&signals, NULL, &(struct timespec){seconds, 0});
  while (got == SIGUSR1 && kill(-1, 0) == 0) {
    if (sigtimedwait(&signals, NULL, &(struct timespec){1, 0}) == SIGTERM) break;
  }
  return 0;
}

static void copy_program(const char *from, const char *to) {
  int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_EXCL, 0555);
  ssize_t count;
  while ((count = sendfile(out, in, NULL, 1 << 30)) > 0) {}
  if (count < 0 || close(out) < 0) fail("copy", from);
}

/* The word is a letter and a path: d or f for a folder or a file, in upper case if it is hidden. */
static void make_mount_point(const char *root, const char *word) {
  char *path;
  if (asprintf(&path, "%s%s", root, word + 1) < 0) fail("make", word + 1);
  for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(path, 0755);
  }
  mode_t mode = word[0] == 'D' || word[0] == 'F' ? 0 : 0755;
  bool is_folder = word[0] == 'd' || word[0] == 'D';
  if ((is_folder ? mkdir(path, mode) : mknod(path, S_IFREG | mode, 0)) < 0 && errno != EEXIST) {
    fail("make", word + 1);
  }
  free(path);
}

static int install(char **words) {
  errno = EPROTO;
  if (strcmp(words[0], VERSION)) fail("serve a host of version", words[0]);
  umask(0);
  copy_program("/init", PROGRAMS "/init");
  copy_program("/connector", PROGRAMS "/connector");
  /* The kubelet mounts a file here that anyone may write, and publishes it in the pod's status. */
  make_mount_point(PROGRAMS, "f/closed/termination-log");
  if (chmod(PROGRAMS "/closed", 0) < 0) fail("close", PROGRAMS "/closed");
  while (*++words) make_mount_point(FILES, *words);
  return 0;
}

/* Accepts one relay and no second, so nothing can start a tool in this pod again. */
static int start(int seconds) {
  int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct timeval timeout = {seconds, 0};
  if (bind(listener, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS) < 0 ||
      setsockopt(listener, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) < 0 ||
      listen(listener, 0) < 0) {
    fail("listen for", "the host");
  }
  int channel = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
  if (channel < 0 || dup2(channel, 0) < 0 || dup2(channel, 1) < 0) fail("wait for", "the host");
  execl(PROGRAMS "/init", "init", (char *)NULL);
  fail("start", "the init");
}

/* A container counts as running a moment before its program listens. */
static int connect_to_init(int seconds) {
  if (kill(1, SIGUSR1) < 0) fail("signal", "the container's first process");
  int init = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  for (int left = 200 * seconds; connect(init, (const struct sockaddr *)&ADDRESS, sizeof ADDRESS);) {
    if (left-- <= 0) fail("reach", "the init");
    usleep(5000);
  }
  return init;
}

int main(int count, char **words) {
  const char *command = count < 3 ? "" : words[1];
  if (!strcmp(command, "hold")) return hold(atoi(words[2]));
  if (!strcmp(command, "install")) return install(words + 2);
  if (!strcmp(command, "start")) return start(atoi(words[2]));
  if (!strcmp(command, "relay")) relay(connect_to_init(atoi(words[2])), (unsigned)atoi(words[2]));
  errno = EINVAL;
  fail("run", "without a known command");
}

/*
 * Usage: aegis-client HOME STATE ARGUMENT...
 *
 * Asks the daemon of the state folder to serve a run or a call. Until the daemon has accepted it,
 * nothing has been run, read or written, so any obstacle sends the command back to the launcher.
 */
#include "client.h"

#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { FIRST_ARGUMENT = 3, ANSWER_TIMEOUT_SECONDS = 20, MAX_ANSWER = 4096 };

static char **arguments;

/* The variable tells the launcher not to come back, and tells the JVM why. */
static _Noreturn void fall_back(const char *reason) {
  char *launcher;
  if (asprintf(&launcher, "%s/bin/aegis", arguments[1]) >= 0 && !setenv("AEGIS_DAEMON_DECLINED", reason, 1)) {
    arguments[1] = "sh";
    arguments[2] = launcher;
    execv("/bin/sh", arguments + 1);
  }
  fprintf(stderr, "aegis: the launcher cannot be started (%s). Set AEGIS_DAEMON=off\n", strerror(errno));
  exit(STATUS_NOT_RUN);
}

static bool are_same_file(const struct stat *one, const struct stat *other) {
  return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

static void set_timeout(time_t seconds) {
  struct timeval timeout = {seconds, 0};
  setsockopt(daemon_socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  setsockopt(daemon_socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
}

/* Returns the daemon's pid. */
static pid_t connect_to_daemon(const char *state) {
  char path[PATH_MAX];
  struct stat found;
  snprintf(path, sizeof path, "%s/private-%u", state, geteuid());
  int folder = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0 || fstat(folder, &found)) fall_back("none is running");
  if (found.st_uid != geteuid() || (found.st_mode & (S_IRWXG | S_IRWXO))) {
    fall_back("the folder of its socket is not private to this user");
  }
  /* This reaches the very folder that was checked, and fits in an address however long its path is. */
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/daemon.sock", folder);
  daemon_socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  set_timeout(ANSWER_TIMEOUT_SECONDS);
  if (connect(daemon_socket, (struct sockaddr *)&address, sizeof address)) fall_back("none is running");
  struct ucred peer;
  if (getsockopt(daemon_socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) || peer.uid != geteuid()) {
    fall_back("its socket is served by another user");
  }
  return peer.pid;
}

static void put_fields(FILE *request, char **fields) {
  for (; *fields; fields++) fwrite(*fields, 1, strlen(*fields) + 1, request);
}

/* Sends the fields that CallRequest reads. */
static void send_request(int count) {
  char home[PATH_MAX], directory[PATH_MAX];
  struct stat named, actual, out, err;
  if (!realpath(arguments[1], home) || !getcwd(directory, sizeof directory) || stat(directory, &named) ||
      stat(".", &actual) || !are_same_file(&named, &actual)) {
    fall_back("the working directory cannot be reached by its path");
  }
  bool joined = !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &err) && are_same_file(&out, &err);
  char *bytes;
  size_t length;
  FILE *request = open_memstream(&bytes, &length);
  if (!request) fall_back("there is no memory for the request");
  fprintf(request, "%d%c%d%c%d%c", CALL_PROTOCOL, 0, joined, 0, count - FIRST_ARGUMENT, 0);
  put_fields(request, (char *[]){home, arguments[2], directory, NULL});
  put_fields(request, arguments + FIRST_ARGUMENT);
  put_fields(request, environ);
  if (ferror(request) || fclose(request) || length > MAX_PAYLOAD) fall_back("the request is too large");
  if (!send_frame(FRAME_CALL, bytes, length)) fall_back("it is of another version, or is stopping");
}

/* Returns the frame's type. */
static int receive_text(char text[MAX_ANSWER]) {
  int type;
  size_t length;
  if (!receive_header(&type, &length) || length >= MAX_ANSWER || !receive_payload(text, length)) {
    fall_back("it does not answer, or is of another version");
  }
  text[length] = '\0';
  return type;
}

int main(int count, char **given) {
  char text[MAX_ANSWER];
  if (count <= FIRST_ARGUMENT) {
    fputs("aegis: this program is started by bin/aegis. Run that instead\n", stderr);
    return STATUS_NOT_RUN;
  }
  arguments = given;
  const char *difference = difference_from(connect_to_daemon(arguments[2]));
  if (difference) {
    snprintf(text, sizeof text, "it has another %s", difference);
    fall_back(text);
  }
  send_request(count);
  int type = receive_text(text);
  if (type == FRAME_HELLO) type = receive_text(text);
  if (type != FRAME_ACCEPTED) fall_back(type == FRAME_DECLINED && *text ? text : "it is of another version");
  set_timeout(0);
  relay(text);
}

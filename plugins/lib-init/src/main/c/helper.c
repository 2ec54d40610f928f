/*
 * Executes a helper program that the host runs for a sandbox: a runtime, an engine, a VMM or a file
 * server.
 */
#include "init.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static void pass_descriptor(int fd) {
  MUST(fd == FIRST_PASSED_FD ? fcntl(fd, F_SETFD, 0) : dup2(fd, FIRST_PASSED_FD),
       "pass on a descriptor");
}

/* Makes a socket in a folder that the helper will not see, and whose path may be of any length. */
void helper_listen(void) {
  FOR_STEPS(step) {
    if (step->kind != STEP_LISTEN) continue;
    /*
     * The socket is renamed last, so that it accepts connections as soon as it appears. The
     * folder's mode controls access.
     */
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "unready"};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    MUST(chdir(step->first), "enter %s", step->first);
    MUST(bind(fd, (struct sockaddr *)&address, sizeof address), "make a socket in %s", step->first);
    MUST(listen(fd, 1), "listen in %s", step->first);
    MUST(chmod(address.sun_path, 0666), "open up the socket in %s", step->first);
    MUST(rename(address.sun_path, step->second), "name the socket in %s", step->first);
    pass_descriptor(fd);
  }
}

/*
 * A jailed helper is confined like a tool, but uses the host's pipes directly, with no init in
 * between.
 */
void helper_confine(void) {
  const char *input = setting(STEP_PASS_FILE);
  if (input) {
    int fd = open(input, O_RDONLY | O_CLOEXEC);
    MUST(fd, "open %s", input);
    pass_descriptor(fd);
  }
  privileges_drop();
  privileges_limit();
  landlock_apply();
  policy_apply(0);
}

void helper_execute(void) {
  size_t count = 0;
  FOR_STEPS(step) count++;
  const char **arguments = calloc(count + 1, sizeof *arguments);
  if (!arguments) fail("allocate a command");
  count = 0;
  FOR_STEPS(step) if (step->kind == STEP_RUN) arguments[count++] = step->first;
  if (setting(STEP_LARGE_CHANNEL)) {
    /* Room for a whole frame. If the user's quota refuses it, the channel is only slower. */
    fcntl(channel_in, F_SETPIPE_SZ, 2 * MAX_DATA);
    fcntl(channel_out, F_SETPIPE_SZ, 2 * MAX_DATA);
  }
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execv(arguments[0], (char **)arguments);
  fail("start %s", arguments[0]);
}

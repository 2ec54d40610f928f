/* Becomes a program that the host runs for a sandbox: a runtime, an engine, a VMM, a file server. */
#include "init.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

static void hand_over(int fd) {
  MUST(fd == FIRST_PASSED ? fcntl(fd, F_SETFD, 0) : dup2(fd, FIRST_PASSED), "pass on a descriptor");
}

/* Makes a socket in a folder that the helper will not see, and whose path may be of any length. */
void helper_listen(void) {
  FOR_STEPS(step) {
    if (step->kind != STEP_LISTEN) continue;
    /* It gets its name last, so that whoever sees it can connect. The folder is what guards it. */
    struct sockaddr_un place = {.sun_family = AF_UNIX, .sun_path = "unready"};
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    MUST(chdir(step->first), "enter %s", step->first);
    MUST(bind(fd, (struct sockaddr *)&place, sizeof place), "make a socket in %s", step->first);
    MUST(listen(fd, 1), "listen in %s", step->first);
    MUST(chmod(place.sun_path, 0666), "open up the socket in %s", step->first);
    MUST(rename(place.sun_path, step->second), "name the socket in %s", step->first);
    hand_over(fd);
  }
}

/* A jailed helper loses all that a tool loses, but has the host's pipes to itself. */
void helper_confine(void) {
  const char *input = setting(STEP_PASS_FILE);
  if (input) {
    int fd = open(input, O_RDONLY | O_CLOEXEC);
    MUST(fd, "open %s", input);
    hand_over(fd);
  }
  privileges_drop();
  privileges_limit();
  landlock_apply();
  policy_apply(0);
}

void helper_execute(void) {
  size_t count = 0;
  FOR_STEPS(step) count++;
  const char **words = calloc(count + 1, sizeof *words);
  if (!words) fail("allocate a command");
  count = 0;
  FOR_STEPS(step) if (step->kind == STEP_RUN) words[count++] = step->first;
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  execv(words[0], (char **)words);
  fail("start %s", words[0]);
}

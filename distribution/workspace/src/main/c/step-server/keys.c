/*
 * Turns Ctrl-C, Ctrl-Z and Ctrl-\ into signals, on a kernel whose terminals pass them on as text.
 * Only a process of the terminal's session can ask which job is in the foreground, so each such
 * terminal gets one that does nothing else.
 */
#include "server.h"

#include <poll.h>
#include <sched.h>
#include <sys/syscall.h>
#include <termios.h>

enum { TRIAL_MS = 1000 };

/* Types Ctrl-C and then a letter on a spare terminal, and sees which arrives first. */
static bool passes_keys_as_text(void) {
  int master = open("/dev/ptmx", O_RDWR | O_NOCTTY | O_CLOEXEC), slave = -1;
  char name[32], first = 0;
  struct termios modes;
  if (master >= 0 && unlockpt(master) == 0 && !ptsname_r(master, name, sizeof name)) {
    slave = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC);
  }
  if (slave >= 0 && tcgetattr(slave, &modes) == 0) {
    modes.c_lflag |= ISIG | NOFLSH;
    const char typed[] = {(char)modes.c_cc[VINTR], 'x', '\n'};
    bool arrived = tcsetattr(slave, TCSANOW, &modes) == 0 && write_fully(master, typed, sizeof typed) &&
                   poll(&(struct pollfd){slave, POLLIN, 0}, 1, TRIAL_MS) > 0 && read(slave, &first, 1) == 1;
    first = arrived && first == typed[0];
  }
  close_once(&master);
  close_once(&slave);
  return first;
}

int keys_open(struct slot *slot) {
  int ends[2];
  if (!passes_keys_as_text() || pipe2(ends, O_CLOEXEC) < 0) return -1;
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  slot->keys = ends[1];
  return ends[0];
}

void keys_start_sender(int requests) {
  /* As a child of the server, it is not among those that the command waits for. */
  if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0) != 0) return;
  setpgid(0, 0);
  dup2(requests, 0);
  execl(program_invocation_name, program_invocation_name, "send-signals", (char *)NULL);
  _exit(1);
}

int keys_send_signals(void) {
  for (char number; read(0, &number, 1) == 1;) {
    pid_t job = tcgetpgrp(1);
    if (job > 1) kill(-job, number);
  }
  return 0;
}

void keys_signal(const struct slot *slot, int number) {
  if (slot->keys >= 0) write_fully(slot->keys, &(char){(char)number}, 1);
}

size_t keys_take(const struct slot *slot, char *bytes, size_t length) {
  struct termios modes;
  if (slot->keys < 0 || tcgetattr(slot->input, &modes) < 0 || !(modes.c_lflag & ISIG)) return length;
  size_t kept = 0;
  for (size_t i = 0; i < length; i++) {
    cc_t key = (cc_t)bytes[i];
    int number = key == _POSIX_VDISABLE     ? 0
                 : key == modes.c_cc[VINTR] ? SIGINT
                 : key == modes.c_cc[VSUSP] ? SIGTSTP
                 : key == modes.c_cc[VQUIT] ? SIGQUIT
                                            : 0;
    if (number) {
      keys_signal(slot, number);
    } else {
      bytes[kept++] = bytes[i];
    }
  }
  return kept;
}

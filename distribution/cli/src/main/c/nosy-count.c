/*
 * The untrusted tool of `aegis demo`. It counts the words on stdin, and then tries to access a file,
 * a variable and a loopback port that it was not granted. It prints what it obtained. If stdin has
 * no words, it never exits, so that the demo has a running tool to kill.
 *
 * It is one static process with no threads, so that it runs on any rung.
 */
#include <arpa/inet.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static unsigned long count_words(void) {
  unsigned long words = 0;
  for (int c, previous = ' '; (c = getchar()) != EOF; previous = c) {
    words += isspace(previous) && !isspace(c);
  }
  return words;
}

static void try_file(const char *path) {
  char text[128];
  FILE *file = fopen(path, "r");
  printf("file %s\n", file && fscanf(file, "%127s", text) == 1 ? text : "denied");
  if (file) fclose(file);
}

static void try_variable(const char *name) {
  const char *value = getenv(name);
  printf("variable %s\n", value ? value : "denied");
}

static void try_listener(const char *port) {
  struct sockaddr_in address = {
      .sin_family = AF_INET,
      .sin_port = htons((in_port_t)atoi(port)),
      .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
  };
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  int connected = fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof address) == 0;
  printf("listener %s\n", connected ? "connected" : "denied");
  if (fd >= 0) close(fd);
}

int main(int argc, char **argv) {
  if (argc != 4) {
    fputs("usage: nosy-count FILE VARIABLE PORT\n", stderr);
    return 2;
  }
  unsigned long words = count_words();
  if (words == 0) {
    for (;;) pause();
  }
  printf("words %lu\n", words);
  try_file(argv[1]);
  try_variable(argv[2]);
  try_listener(argv[3]);
  return 0;
}

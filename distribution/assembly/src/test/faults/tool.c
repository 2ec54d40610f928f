/*
 * The tool of the fault-injection test.
 *
 *   tool PORT echo TOKEN    prints the token, and then its input
 *   tool PORT flood TOKEN   prints more than a socket's buffers hold
 *   tool PORT beat TOKEN    writes its age in milliseconds to beats/TOKEN until it is killed
 *   tool PORT serve         is an MCP server whose tool "run" has the modes echo and beat
 *
 * Unless PORT is 0, "beat" holds two connections to that port of loopback, so that the host has
 * connections to close and to record when it ends the call.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { FLOOD_BYTES = 6 << 20, BEAT_MICROS = 40000, MAX_VALUE = 64 };

static long long now_millis(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* It does not wait for the connection, since no fault may hold up the heartbeat. */
static void start_connection(int port) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  (void)connect(fd, (struct sockaddr *)&address, sizeof address);
}

/* Returns only if the file cannot be opened. */
static void beat(int port, const char *token) {
  long long start = now_millis();
  char path[2 * MAX_VALUE], age[32];
  snprintf(path, sizeof path, "beats/%s", token);
  int file = open(path, O_WRONLY | O_CREAT, 0644);
  if (file < 0) return;
  signal(SIGTERM, SIG_IGN);
  signal(SIGHUP, SIG_IGN);
  for (int i = 0; port && i < 2; i++) start_connection(port);
  for (;; usleep(BEAT_MICROS)) {
    int length = snprintf(age, sizeof age, "%012lld", now_millis() - start);
    if (pwrite(file, age, length, 0) < 0) perror(path);
  }
}

/* Copies the JSON text of the first value that follows the key, or else the empty string. */
static void find(const char *line, const char *key, char value[MAX_VALUE]) {
  const char *at = strstr(line, key);
  at = at ? at + strlen(key) : "";
  snprintf(value, MAX_VALUE, "%.*s", (int)strcspn(at, ",}"), at);
}

static void serve(int port) {
  static char line[1 << 16];
  char id[MAX_VALUE], method[MAX_VALUE], token[MAX_VALUE];
  while (fgets(line, sizeof line, stdin)) {
    find(line, "\"id\":", id);
    find(line, "\"method\":", method);
    find(line, "\"token\":\"", token);
    token[strcspn(token, "\"")] = 0;
    if (!*id) continue;
    int beats = strstr(line, "\"mode\":\"beat\"") != NULL;
    if (beats) beat(port, token);
    printf("{\"jsonrpc\":\"2.0\",\"id\":%s,\"result\":{", id);
    if (!strcmp(method, "\"initialize\"")) {
      printf("\"protocolVersion\":\"2025-11-25\",\"capabilities\":{\"tools\":{}},"
             "\"serverInfo\":{\"name\":\"tool\",\"version\":\"1\"}");
    } else if (!strcmp(method, "\"tools/list\"")) {
      printf("\"tools\":[{\"name\":\"run\",\"inputSchema\":{\"type\":\"object\"}}]");
    } else if (!strcmp(method, "\"tools/call\"")) {
      printf("\"content\":[{\"type\":\"text\",\"text\":\"%s %s\"}],\"isError\":%s", token, token,
             beats ? "true" : "false");
    }
    printf("}}\n");
    fflush(stdout);
  }
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  int port = atoi(argv[1]);
  const char *mode = argv[2], *token = argc > 3 ? argv[3] : "";
  if (!strcmp(mode, "serve")) {
    serve(port);
  } else if (!strcmp(mode, "echo")) {
    printf("%s ", token);
    for (int byte; (byte = getchar()) != EOF;) putchar(byte);
  } else if (!strcmp(mode, "flood")) {
    printf("%*s", FLOOD_BYTES, token);
  } else {
    beat(port, token);
    return 1;
  }
  return 0;
}

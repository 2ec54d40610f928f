/* dial ADDRESS PORT: tries each way to send to a TCP server, and prints those that may have worked. */
#include <arpa/inet.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

static int is_established(int fd) {
  struct sockaddr_in peer;
  poll(&(struct pollfd){fd, POLLOUT, 0}, 1, 1500);
  return getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
}

int main(int count, char **words) {
  if (count != 3) return 2;
  struct sockaddr_in to = {AF_INET, htons((uint16_t)atoi(words[2])), {inet_addr(words[1])}, {0}};
  struct sockaddr *address = (struct sockaddr *)&to;
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  connect(fd, address, sizeof to);
  if (is_established(fd)) printf("connect ");
  /* This connects without connect(), so only the kernel can stop it. */
  fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
  setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "eth0", sizeof "eth0");
  sendto(fd, "\n", 1, MSG_FASTOPEN, address, sizeof to);
  if (is_established(fd)) printf("fastopen ");
  if (sendto(socket(AF_INET, SOCK_DGRAM, 0), "\n", 1, 0, address, sizeof to) > 0) printf("udp ");
  puts("done");
}

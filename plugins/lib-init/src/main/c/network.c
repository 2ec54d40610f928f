/*
 * The sandbox has only loopback. The init listens there as the name server and on each granted
 * port, and passes what comes to the host, which decides. TunnelTable.java is the other end.
 */
#include "init.h"

#include <arpa/inet.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netinet/tcp.h>
#include <sys/epoll.h>

static int resolver = -1, listeners = -1;
static const int YES = 1, NO = 0;

struct datagram {
  struct sockaddr_in peer;
  char message[MAX_DATAGRAM];
};
_Static_assert(sizeof(struct sockaddr_in) == PEER_SIZE, "the host skips the peer's address");

static void add_address(const char *text) {
  struct {
    struct nlmsghdr header;
    struct ifaddrmsg address;
    struct rtattr local;
    char bytes[16];
  } request = {0};
  int family = strchr(text, ':') ? AF_INET6 : AF_INET, size = family == AF_INET ? 4 : 16;
  inet_pton(family, text, request.bytes);
  request.header.nlmsg_len = (uint32_t)(sizeof request - sizeof request.bytes + (size_t)size);
  request.header.nlmsg_type = RTM_NEWADDR;
  request.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | NLM_F_CREATE;
  request.address = (struct ifaddrmsg){(uint8_t)family, (uint8_t)(8 * size), IFA_F_NODAD,
                                       RT_SCOPE_UNIVERSE, if_nametoindex("lo")};
  request.local = (struct rtattr){(uint16_t)RTA_LENGTH(size), IFA_LOCAL};
  struct {
    struct nlmsghdr header;
    struct nlmsgerr result;
    char echo[64];
  } reply;
  int kernel = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
  MUST_AS(ERROR_ADDRESS, send(kernel, &request, request.header.nlmsg_len, 0),
          "give the sandbox the address %s", text);
  MUST_AS(ERROR_ADDRESS, recv(kernel, &reply, sizeof reply, 0),
          "give the sandbox the address %s", text);
  errno = -reply.result.error;
  if (errno) fail_as(ERROR_ADDRESS, "give the sandbox the address %s", text);
  close(kernel);
}

static void listen_on(int port) {
  int kind = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, fd = socket(AF_INET6, kind, 0), bound;
  if (fd >= 0) {
    setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &NO, sizeof NO);
    struct sockaddr_in6 any = {.sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port)};
    bound = bind(fd, (struct sockaddr *)&any, sizeof any);
  } else {
    fd = socket(AF_INET, kind, 0);
    struct sockaddr_in any = {.sin_family = AF_INET, .sin_port = htons((uint16_t)port)};
    bound = bind(fd, (struct sockaddr *)&any, sizeof any);
  }
  if (setting(STEP_LOOPBACK_ONLY)) MUST(loopback_bind(fd), "keep port %d from other pods", port);
  /* Loopback is never congested, and the host's choice may pace each packet by a timer. */
  setsockopt(fd, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
  MUST(bound < 0 ? bound : listen(fd, 1024), "listen on port %d in the sandbox", port);
  if (listeners < 0) listeners = epoll_create1(EPOLL_CLOEXEC);
  struct epoll_event event = {.events = EPOLLIN, .data.fd = fd};
  MUST(epoll_ctl(listeners, EPOLL_CTL_ADD, fd, &event), "watch port %d in the sandbox", port);
}

/* Low ports and addresses take privileges, so this comes before those are dropped. */
void network_open(void) {
  if (!setting(STEP_RESOLVER)) return;
  resolver = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  struct sockaddr_in address = {AF_INET, htons(53), {htonl(INADDR_LOOPBACK)}, {0}};
  MUST(bind(resolver, (struct sockaddr *)&address, sizeof address), "start the sandbox's resolver");
  FOR_STEPS(step) {
    if (step->kind == STEP_ADDRESS) add_address(step->first);
    if (step->kind == STEP_PORT) listen_on(atoi(step->first));
  }
}

int network_resolver(void) {
  return resolver;
}

/* While every stream is in use, new connections wait in the kernel's backlog. */
int network_listeners(void) {
  return listeners >= 0 && streams_free_id() >= 0 ? listeners : -1;
}

void network_forward_query(void) {
  struct datagram query;
  socklen_t size = sizeof query.peer;
  ssize_t count = recvfrom(resolver, query.message, sizeof query.message, 0,
                           (struct sockaddr *)&query.peer, &size);
  if (count > 0) {
    channel_send(FRAME_DATAGRAM, 0, &query, (uint32_t)(sizeof query.peer + (size_t)count));
  }
}

bool network_receive(struct frame frame) {
  struct datagram answer;
  if (frame.type != FRAME_DATAGRAM || frame.length < sizeof answer.peer ||
      frame.length > sizeof answer) {
    return false;
  }
  channel_read(&answer, frame.length);
  sendto(resolver, answer.message, frame.length - sizeof answer.peer, 0,
         (struct sockaddr *)&answer.peer, sizeof answer.peer);
  return true;
}

/* Sends a frame whose payload is an IPv6 address and a 2-byte port. */
void network_send_address(enum frame_type type, int stream, const union socket_address *address) {
  uint8_t target[ADDRESS_SIZE + 2] = {[10] = 0xff, 0xff};
  if (address->any.sa_family == AF_INET6) {
    memcpy(target, &address->six.sin6_addr, 16);
  } else {
    memcpy(target + 12, &address->four.sin_addr, 4);
  }
  memcpy(target + ADDRESS_SIZE, &address->four.sin_port, 2);
  channel_send(type, stream, target, sizeof target);
}

/* Tells the host which address and port the tool dialled. */
static void send_open(int id, int fd) {
  union socket_address own = {0};
  getsockname(fd, &own.any, &(socklen_t){sizeof own});
  network_send_address(FRAME_OPEN, id, &own);
}

void network_accept(void) {
  struct epoll_event event;
  while (network_listeners() >= 0 && epoll_wait(listeners, &event, 1, 0) > 0) {
    int fd = accept4(event.data.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0) return;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &YES, sizeof YES);
    int id = streams_free_id();
    streams_open(id, fd);
    send_open(id, fd);
  }
}

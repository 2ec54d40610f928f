/*
 * Keeps a tool on loopback in a network namespace that has other interfaces, as a pod's has.
 *
 * The filter lets the tool make no Internet socket. The init makes each TCP socket for it, and binds
 * that to the loopback device first. Only CAP_NET_RAW can undo this, so the kernel enforces it for
 * every later call, in both directions. UDP and IPv6 are refused, because there a call without any
 * privilege can choose another device: IP_PKTINFO, a disconnect, or a link-local address.
 */
#include "broker.h"
#include "filter.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static const char DEVICE[] = "lo";

int loopback_bind(int fd) {
  return setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, DEVICE, sizeof DEVICE);
}

void loopback_add_rules(void) {
  RULE(SYS_socket, SECCOMP_RET_USER_NOTIF, {0, EQUALS, AF_INET});
  RULE(SYS_socket, DENY(EAFNOSUPPORT), {0, EQUALS, AF_INET6});
  RULE(SYS_connect, SECCOMP_RET_USER_NOTIF);
}

static int make_socket(const struct request *request) {
  int type = (int)request->call.data.args[1], protocol = (int)request->call.data.args[2];
  if ((type & ~(SOCK_CLOEXEC | SOCK_NONBLOCK)) != SOCK_STREAM ||
      (protocol && protocol != IPPROTO_TCP)) {
    return -EPROTONOSUPPORT;
  }
  int fd = socket(AF_INET, type | SOCK_CLOEXEC, 0);
  if (fd < 0) return -errno;
  struct seccomp_notif_addfd added = {.id = request->call.id,
                                      .srcfd = (uint32_t)fd,
                                      .newfd_flags = type & SOCK_CLOEXEC ? O_CLOEXEC : 0};
  int result = loopback_bind(fd);
  if (result == 0) result = ioctl(request->listener, SECCOMP_IOCTL_NOTIF_ADDFD, &added);
  if (result < 0) result = -errno;
  close(fd);
  return result;
}

/* This enforces nothing. Without it, a connection to another machine would fail only by a timeout. */
static int fail_early(const struct request *request) {
  struct sockaddr_in to;
  bool is_remote = request_read(request, request->call.data.args[1], &to, sizeof to) == sizeof to &&
                   to.sin_family == AF_INET && to.sin_addr.s_addr != INADDR_ANY &&
                   ntohl(to.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET;
  return is_remote ? -ENETUNREACH : PROCEED;
}

int loopback_answer(const struct request *request) {
  return request->call.data.nr == SYS_socket ? make_socket(request) : fail_early(request);
}

static void require(bool holds, const char *otherwise) {
  if (holds) return;
  errno = EOPNOTSUPP;
  fail_as(ERROR_NETWORK_OPEN, "close the pod's network, since %s", otherwise);
}

/* Runs in the tool's process, under its filter, before any tool is started. */
void loopback_check(void) {
  if (!setting(STEP_LOOPBACK_ONLY)) return;
  require(socket(AF_INET, SOCK_DGRAM, 0) < 0, "a tool could use UDP");
  require(socket(AF_INET6, SOCK_STREAM, 0) < 0, "a tool could use IPv6");
  require(socket(AF_PACKET, SOCK_RAW, 0) < 0, "a tool could send raw packets");
  int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  require(fd >= 0, "the kernel does not let the init make a tool's sockets");
  require(setsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, "", 0) < 0, "a tool could unbind its socket");
  char device[IF_NAMESIZE] = "";
  getsockopt(fd, SOL_SOCKET, SO_BINDTODEVICE, device, &(socklen_t){sizeof device});
  require(!strcmp(device, DEVICE), "a tool's socket is not bound to loopback");
  /* The kubelet gives every container the API server's address. */
  const char *server = getenv("KUBERNETES_SERVICE_HOST");
  struct sockaddr_in to = {.sin_family = AF_INET, .sin_port = htons(443)};
  if (server && inet_pton(AF_INET, server, &to.sin_addr) == 1) {
    /* As after an exec, so that the broker can read the address. No tool exists yet. */
    MUST(prctl(PR_SET_DUMPABLE, 1), "let the init read an address");
    require(connect(fd, (struct sockaddr *)&to, sizeof to) < 0 && errno == ENETUNREACH,
            "a tool could dial the API server");
    MUST(prctl(PR_SET_DUMPABLE, 0), "make the init untraceable");
  }
  close(fd);
}

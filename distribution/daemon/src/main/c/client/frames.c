/* Frames on the control socket: a type in one byte, a big-endian length in four, and a payload. */
#include "client.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>

int daemon_socket = -1;

static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

bool send_frame(int type, const void *payload, size_t length) {
  unsigned char header[5] = {(unsigned char)type};
  uint32_t size = htonl((uint32_t)length);
  memcpy(header + 1, &size, sizeof size);
  struct iovec parts[] = {{header, sizeof header}, {(void *)payload, length}};
  pthread_mutex_lock(&sending);
  while (parts[0].iov_len + parts[1].iov_len > 0) {
    ssize_t count =
        sendmsg(daemon_socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = COUNT(parts)}, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) break;
    for (struct iovec *part = parts; count > 0; part++) {
      size_t sent = (size_t)count < part->iov_len ? (size_t)count : part->iov_len;
      *part = (struct iovec){(char *)part->iov_base + sent, part->iov_len - sent};
      count -= (ssize_t)sent;
    }
  }
  pthread_mutex_unlock(&sending);
  return parts[0].iov_len + parts[1].iov_len == 0;
}

bool receive_payload(void *payload, size_t length) {
  for (size_t done = 0; done < length;) {
    ssize_t count = recv(daemon_socket, (char *)payload + done, length - done, MSG_WAITALL);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += (size_t)count;
  }
  return true;
}

bool receive_header(int *type, size_t *length) {
  unsigned char header[5];
  uint32_t size;
  if (!receive_payload(header, sizeof header)) return false;
  memcpy(&size, header + 1, sizeof size);
  *type = header[0];
  *length = ntohl(size);
  return *length <= MAX_CHUNK;
}

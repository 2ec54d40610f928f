/* Requests to the host. One is under way at a time, since the tool has one thread. */
#include "supervisor.h"

/* The reply's bytes are stored at the start of "out". No span may be longer than MAX_TRANSFER. */
i64 host_call(u32 number, const u64 argument[6], struct span first, struct span second, struct span out) {
  struct request request = {number, (u32)out.length, {(u32)first.length, (u32)second.length}, {0}};
  struct reply reply;
  memcpy(request.argument, argument, sizeof request.argument);
  channel_send(&request, sizeof request);
  channel_send(first.bytes, first.length);
  channel_send(second.bytes, second.length);
  channel_receive(&reply, sizeof reply);
  if (reply.length > out.length) machine_halt();
  channel_receive(out.bytes, reply.length);
  return reply.result;
}

/* Reads exactly "length" bytes of the launch, its strings or the program, or returns false. */
bool host_fetch(u32 number, u64 offset, void *bytes, u64 length) {
  for (u64 done = 0, part; done < length; done += part) {
    part = min_u64(length - done, MAX_TRANSFER);
    struct span out = {(u8 *)bytes + done, part};
    if (host_call(number, (u64[6]){offset + done}, EMPTY_SPAN, EMPTY_SPAN, out) != (i64)part) return false;
  }
  return true;
}

/* The host does not answer this, so the tool never runs again. */
_Noreturn void host_end(enum end_kind kind, u64 number) {
  host_call(REQUEST_END, (u64[6]){kind, number}, EMPTY_SPAN, EMPTY_SPAN, EMPTY_SPAN);
  machine_halt();
}

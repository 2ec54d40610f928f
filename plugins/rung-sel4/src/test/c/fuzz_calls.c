/*
 * The fuzzer's input scripts a run of a tool: memory writes, faults with any registers, and the
 * host's replies.
 */
#include "rig.h"

static const u8 *input, *end;

static u64 bytes(int count) {
  u64 value = 0;
  while (count-- > 0 && input < end) value = value << 8 | *input++;
  return value;
}

/* Most values are near a range's boundary, where a wrong check would show. */
static u64 word(void) {
  static const u64 EDGES[] = {0, 0, LOW_BASE, LOW_BASE + RIG_MEMORY, MEMORY_BASE, MEMORY_END, STACK_BASE, STACK_END, RIG_MEMORY, 1ul << 32, 1ul << 63};
  u64 kind = bytes(1), edge = kind % 16;
  return edge < COUNT(EDGES) ? EDGES[edge] + (u64)(int8_t)bytes(1) * (kind & 16 ? PAGE : 1) : bytes(edge == 15 ? 8 : 3);
}

static void run_tool(void) {
  const u64 call = tool_start().pc;
  while (input < end) {
    u64 kind = bytes(1);
    if (kind % 4 == 0) {
      u64 address = word(), value = word();
      copy_out(address, &value, sizeof value);
      continue;
    }
    struct registers registers = {.pc = kind == 255 ? word() : call, .x[8] = bytes(1) + (kind & 4 ? 256 : 0)};
    for (int i = 0; i < 6; i++) registers.x[i] = word();
    rig.reply.result = (i64)word();
    rig.reply.length = kind & 8 ? word() : 0;
    /* Avoid one-byte replies to the reads of an mmap. They are valid, but make it slow. */
    if (registers.x[8] == 222 && rig.reply.result > 0) rig.reply.result |= (i64)PAGE;
    u64 calls = rig.calls, pc = registers.pc;
    tool_trapped(&registers, kind == 254);
    CHECK(registers.pc == pc + 4 && (rig.calls == calls || rig.request.number < REQUEST_LAUNCH));
  }
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size) {
  input = data;
  end = data + size;
  rig_reset(LOW_BASE);
  RUN(run_tool());
  CHECK(rig.state != ENDED || rig.kind <= END_OUT_OF_MEMORY);
  CHECK(rig.state != HALTED || rig.reply.length > rig.request.max_reply);
  /*
   * The stack is too large to allocate for each input, so only the pages that an input can reach
   * are cleared.
   */
  memset(memory_span(STACK_BASE, PAGE), 0, PAGE);
  memset(memory_span(STACK_END - PAGE, PAGE), 0, PAGE);
  return 0;
}

/* The input is laid over a valid program by exclusive or, so even the empty one gets past the header. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const u8 *input, size_t size) {
  static struct registers registers;
  rig_reset(size % 2 ? LOW_BASE : 0);
  for (u64 i = 0; i < least(size, sizeof rig.program); i++) ((u8 *)&rig.program)[i] ^= input[i];
  RUN(registers = tool_start());
  if (rig.state == RUNNING) CHECK(memory_reach(registers.pc) > 0 && registers.pc < STACK_BASE && memory_reach(registers.sp) > 0);
  else CHECK(rig.state == ENDED && (rig.how == END_UNFIT || rig.how == END_OUT_OF_MEMORY));
  return 0;
}

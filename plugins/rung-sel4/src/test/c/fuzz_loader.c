/* The input is XORed with a valid program, so that short inputs still pass the header checks. */
#include "rig.h"

int LLVMFuzzerTestOneInput(const u8 *input, size_t size) {
  static struct registers registers;
  rig_reset(size % 2 ? LOW_BASE : 0);
  for (u64 i = 0; i < min_u64(size, sizeof rig.program); i++) ((u8 *)&rig.program)[i] ^= input[i];
  RUN(registers = tool_start());
  if (rig.state == RUNNING) CHECK(memory_bytes_from(registers.pc) > 0 && registers.pc < STACK_BASE && memory_bytes_from(registers.sp) > 0);
  else CHECK(rig.state == ENDED && (rig.kind == END_LOAD_ERROR || rig.kind == END_OUT_OF_MEMORY));
  return 0;
}

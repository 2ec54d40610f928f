/* Starts the tool, and resumes or ends it after each fault. */
#include "supervisor.h"

#define BRK_MASK 0xffe0001fu
#define BRK_INSTRUCTION 0xd4200000u

struct registers tool_start(void) {
  struct launch launch;
  if (!host_fetch(REQUEST_LAUNCH, 0, &launch, sizeof launch)) host_end(END_INTERNAL_ERROR, 0);
  memory_reset(launch.memory);
  heap_reset();
  signals_reset();
  clock_reset(launch.realtime_nanos);
  struct program program = load_program();
  return (struct registers){.pc = program.entry, .sp = build_stack(&launch, &program)};
}

/* Returns only if the fault was a system call, with the registers set for resuming the tool. */
void tool_trapped(struct registers *registers, bool memory_fault) {
  u32 instruction;
  if (memory_fault || !copy_in(&instruction, registers->pc, sizeof instruction)) host_end(END_SIGNAL, SIGSEGV);
  if (instruction != CALL_INSTRUCTION && instruction != SVC_INSTRUCTION)
    host_end(END_SIGNAL, (instruction & BRK_MASK) == BRK_INSTRUCTION ? SIGTRAP : SIGILL);
  registers->x[0] = (u64)system_call((u32)registers->x[8], registers->x);
  registers->pc += sizeof instruction;
}

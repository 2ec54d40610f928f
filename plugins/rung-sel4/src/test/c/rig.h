/* The test rig that lets the supervisor run natively: memory, a channel, and a small program. */
#pragma once

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "supervisor.h"

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

#define RIG_MEMORY (64 * PAGE)
#define MEMORY_END (MEMORY_BASE + RIG_MEMORY)
#define STACK_END (STACK_BASE + STACK_SIZE)

/* Defined from the ELF specification, independently of the loader's structs. */
struct elf {
  u8 identity[16];
  u16 type, machine;
  u32 version;
  u64 entry, segments_at, sections_at;
  u32 flags;
  u16 size, segment_size, segments, section_size, sections, names;
  struct {
    u32 type, flags;
    u64 offset, address, physical, file_size, memory_size, alignment;
  } segment[2];
  struct {
    u32 name, type;
    u64 flags, address, offset, size;
    u32 link, info;
    u64 alignment, entry_size;
  } section;
  u32 code[4], constants[2], data[2];
};

extern struct rig {
  /* What the host gives. */
  struct elf program;
  u64 program_size;
  struct launch launch;
  const char *strings;
  struct reply reply;
  u64 nanos;

  /* What the host has seen: the last system call, with the start of its buffers. */
  u64 calls;
  struct request request;
  u8 buffer[2][2 * PAGE];
  u64 unsupported_reports, unsupported[2];
  enum { RUNNING, ENDED, HALTED } state;
  u64 kind, number;
  jmp_buf stopped;
} rig;

/* Makes a fresh machine, with a valid program that is linked at this address, or is a PIE for 0. */
void rig_reset(u64 base);

/* Runs a statement that may end the tool. */
#define RUN(statement) do { if (!setjmp(rig.stopped)) { statement; } } while (0)

#define CALL(number, ...) system_call(number, (u64[6]){__VA_ARGS__})
#define AT(type, address) ((type *)memory_span(address, sizeof(type)))

struct test {
  const char *name;
  void (*run)(void);
};

void rig_add(struct test test);

#define TEST(name) \
  static void name(void); \
  __attribute__((constructor)) static void add_##name(void) { rig_add((struct test){#name, name}); } \
  static void name(void)

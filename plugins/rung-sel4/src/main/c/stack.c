/* Lays out the stack as Linux does: argc, argv, envp and the auxiliary vector, below their strings. */
#include "supervisor.h"

enum { AT_PHDR = 3, AT_PHENT, AT_PHNUM, AT_PAGESZ, AT_ENTRY = 9, AT_UID = 11, AT_EUID, AT_GID, AT_EGID };
enum { AT_HWCAP = 16, AT_SECURE = 23, AT_RANDOM = 25, AT_EXECFN = 31, HWCAP_FP_ASIMD = 3 };

/*
 * These must match the limits in ProgramPayload.java. At both limits, over half of the stack is
 * still free.
 */
#define MAX_STRING_BYTES (2 * MIB)
#define MAX_STRING_COUNT 131072ul

/* Returns the stack pointer. */
u64 build_stack(const struct launch *launch, const struct program *program) {
  if (launch->strings > MAX_STRING_BYTES || launch->arguments > MAX_STRING_COUNT || launch->variables > MAX_STRING_COUNT - launch->arguments)
    host_end(END_INTERNAL_ERROR, 0);
  u64 random = STACK_BASE + STACK_SIZE - sizeof launch->random, strings = random - launch->strings;
  char *text = memory_span(strings, launch->strings);
  copy_out(random, launch->random, sizeof launch->random);
  if (!host_fetch(REQUEST_STRINGS, 0, text, launch->strings)) host_end(END_INTERNAL_ERROR, 0);

  const u64 auxiliary[][2] = {
      {AT_PHDR, program->headers}, {AT_PHENT, 56}, {AT_PHNUM, program->header_count}, {AT_PAGESZ, PAGE},
      {AT_ENTRY, program->entry}, {AT_UID, TOOL_ID}, {AT_EUID, TOOL_ID}, {AT_GID, TOOL_ID}, {AT_EGID, TOOL_ID},
      {AT_HWCAP, HWCAP_FP_ASIMD}, {AT_SECURE, 0}, {AT_RANDOM, random}, {AT_EXECFN, strings}, {0, 0},
  };
  const u64 lists[] = {launch->arguments, launch->variables};
  u64 size = (1 + lists[0] + 1 + lists[1] + 1) * sizeof(u64) + sizeof auxiliary;
  u64 top = (strings - size) & -16ul, at = 0;
  u64 *word = memory_span(top, size);
  *word++ = launch->arguments;
  for (u64 list = 0; list < COUNT(lists); list++) {
    for (u64 i = 0; i < lists[list]; i++) {
      *word++ = strings + at;
      do {
        if (at == launch->strings) host_end(END_INTERNAL_ERROR, 0);
      } while (text[at++]);
    }
    *word++ = 0;
  }
  memcpy(word, auxiliary, sizeof auxiliary);
  return top;
}

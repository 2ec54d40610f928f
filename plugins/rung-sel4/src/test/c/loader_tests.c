#include "rig.h"

#define DATA (PAGE + offsetof(struct elf, data))

static bool ends(enum end_kind kind, u64 number) {
  RUN(tool_start());
  bool as_expected = rig.state == ENDED && rig.kind == kind && rig.number == number;
  rig_reset(LOW_BASE);
  return as_expected;
}

#define CHECK_LOAD_ERROR(change, why) CHECK((rig.program.change, ends(END_LOAD_ERROR, why)))

static u64 auxiliary(const u64 *word, u64 key) {
  for (; word[0] != key; word += 2) CHECK(word[0] != 0);
  return word[1];
}

TEST(a_program_is_loaded_where_it_was_linked) {
  CHECK(tool_start().pc == LOW_BASE + offsetof(struct elf, code));
  CHECK(*AT(u32, LOW_BASE + DATA) == 11 && *AT(u32, LOW_BASE + DATA + 4) == 22);
  CHECK(*AT(u32, LOW_BASE + DATA + 8) == 0);
}

TEST(a_position_independent_program_is_loaded_at_the_start_of_memory) {
  rig_reset(0);
  if (setjmp(rig.stopped)) CHECK(!"the tool was ended");
  CHECK(tool_start().pc == MEMORY_BASE + offsetof(struct elf, code));
  CHECK(*AT(u32, MEMORY_BASE + DATA) == 11);
}

TEST(calls_are_rewritten_in_code_and_not_in_constants) {
  CHECK(*AT(u32, tool_start().pc) == CALL_INSTRUCTION);
  CHECK(*AT(u32, LOW_BASE + offsetof(struct elf, constants)) == SVC_INSTRUCTION);
}

/* The only section is made the table of names, which takes the place of the constants and data. */
static void name_the_section(const char *name, u64 table_size) {
  memcpy((u8 *)&rig.program + offsetof(struct elf, constants), name, strlen(name) + 1);
  rig.program.section.offset = offsetof(struct elf, constants);
  rig.program.section.size = table_size;
}

TEST(a_go_program_is_refused_as_such_wherever_it_was_linked) {
  rig_reset(0x10000);
  name_the_section(".go.buildinfo", 16);
  CHECK(ends(END_LOAD_ERROR, LOAD_GO));
  name_the_section(".go.buildinfo2", 16);
  CHECK(!ends(END_LOAD_ERROR, LOAD_GO));
  name_the_section(".go.buildinfo", 13);
  CHECK(!ends(END_LOAD_ERROR, LOAD_GO));
}

TEST(a_program_with_no_sections_is_loaded_as_it_is) {
  rig.program.sections_at = UINT64_MAX;
  CHECK(*AT(u32, tool_start().pc) == SVC_INSTRUCTION);
}

TEST(the_stack_is_laid_out_as_on_linux) {
  struct registers registers = tool_start();
  const u64 *word = AT(u64, registers.sp);
  CHECK(registers.sp % 16 == 0 && word[0] == 2 && word[3] == 0 && word[5] == 0);
  CHECK(!strcmp(AT(char, word[1]), "tool") && !strcmp(AT(char, word[2]), "two words") && !strcmp(AT(char, word[4]), "A=b"));
  CHECK(auxiliary(word + 6, /* AT_PHDR */ 3) == LOW_BASE + 64 && auxiliary(word + 6, /* AT_PHNUM */ 5) == 2);
  CHECK(!memcmp(AT(char, auxiliary(word + 6, /* AT_RANDOM */ 25)), "sixteen of these", 16));
}

TEST(the_longest_launch_fits_on_the_stack) {
  static char strings[2 * MIB];
  rig.strings = strings;
  rig.launch.strings = sizeof strings;
  rig.launch.arguments = 131071;
  CHECK(tool_start().sp > STACK_BASE + STACK_SIZE / 2);
}

TEST(a_launch_whose_counts_are_wrong_is_refused) {
  CHECK((rig.launch.arguments = 3, ends(END_INTERNAL_ERROR, 0)));
  CHECK((rig.launch.variables = UINT64_MAX, ends(END_INTERNAL_ERROR, 0)));
  CHECK((rig.launch.strings = STACK_SIZE, ends(END_INTERNAL_ERROR, 0)));
}

TEST(each_load_error_is_told_apart) {
  CHECK_LOAD_ERROR(identity[1] = 'e', LOAD_NOT_ELF);
  CHECK_LOAD_ERROR(type = 1, LOAD_NOT_ELF);
  CHECK_LOAD_ERROR(identity[4] = 1, LOAD_WRONG_MACHINE);
  CHECK_LOAD_ERROR(identity[5] = 2, LOAD_WRONG_MACHINE);
  CHECK_LOAD_ERROR(machine = 62, LOAD_WRONG_MACHINE);
  CHECK_LOAD_ERROR(segment[1].type = 3, LOAD_DYNAMIC);
}

TEST(damaged_headers_are_refused) {
  CHECK_LOAD_ERROR(segments = 65, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(segment_size = 55, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(segments_at = UINT64_MAX, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(segment[1].file_size = PAGE + 1, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(segment[1].offset = sizeof rig.program, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(entry += 2, LOAD_DAMAGED);
  CHECK_LOAD_ERROR(entry = LOW_BASE + DATA, LOAD_DAMAGED);
}

TEST(a_segment_outside_the_tools_memory_is_refused) {
  CHECK_LOAD_ERROR(segment[1].address = LOW_BASE - 1, LOAD_BAD_ADDRESS);
  CHECK_LOAD_ERROR(segment[1].address = STACK_BASE, LOAD_BAD_ADDRESS);
  CHECK_LOAD_ERROR(segment[1].address = UINT64_MAX, LOAD_BAD_ADDRESS);
  CHECK_LOAD_ERROR(segment[1].memory_size = UINT64_MAX, LOAD_BAD_ADDRESS);
  rig_reset(0);
  CHECK_LOAD_ERROR(segment[1].address = STACK_BASE - MEMORY_BASE, LOAD_BAD_ADDRESS);
}

TEST(a_program_that_is_larger_than_the_memory_meets_the_limit) {
  rig.program.segment[1].memory_size = RIG_MEMORY;
  CHECK(ends(END_OUT_OF_MEMORY, 0));
}

TEST(a_file_that_is_cut_off_anywhere_is_refused) {
  for (u64 size = 0; size < sizeof rig.program; size++) {
    rig.program_size = size;
    CHECK(ends(END_LOAD_ERROR, size < 64 ? LOAD_NOT_ELF : LOAD_DAMAGED));
  }
}

#include "rig.h"

enum { OPENAT = 56, READV = 65, WRITEV = 66, EXIT_GROUP = 94, CLOCK_GETTIME = 113, CLOCK_NANOSLEEP = 115, KILL = 129 };
enum { SIGACTION = 134, SIGPROCMASK = 135, UNAME = 160, GETPID = 172, SIGTERM = 15 };

#define SPARE STACK_BASE

static bool ended(enum end_kind kind, u64 number) { return rig.state == ENDED && rig.kind == kind && rig.number == number; }

static void put(u64 address, const u64 *words, u64 count) { CHECK(copy_out(address, words, count * 8) == 0); }

TEST(a_span_ends_with_its_range) {
  tool_start();
  const u64 ranges[][2] = {{LOW_BASE, RIG_MEMORY}, {MEMORY_BASE, RIG_MEMORY}, {STACK_BASE, STACK_SIZE}};
  for (u64 i = 0; i < COUNT(ranges); i++) {
    u64 base = ranges[i][0], size = ranges[i][1];
    CHECK(memory_span(base, size) && memory_span(base + size - 1, 1));
    CHECK(!memory_span(base - 1, 2) && !memory_span(base, size + 1) && !memory_span(base + size, 1));
    CHECK(!memory_span(base + 1, UINT64_MAX));
  }
}

TEST(a_write_takes_its_bytes_to_the_host) {
  tool_start();
  copy_out(SPARE, "a\0b", 3);
  rig.reply.result = 3;
  CHECK(CALL(SYS_write, 1, SPARE, 3) == 3);
  CHECK(rig.request.number == SYS_write && rig.request.length[0] == 3 && !memcmp(rig.buffer[0], "a\0b", 3));
}

TEST(a_short_read_leaves_the_rest_of_the_buffer) {
  tool_start();
  copy_out(SPARE, "....", 4);
  rig.reply = (struct reply){2, 2};
  CHECK(CALL(SYS_read, 0, SPARE, 4) == 2 && rig.request.max_reply == 4 && !memcmp(AT(char, SPARE), "ab..", 4));
}

TEST(a_reply_that_overflows_its_room_halts_the_machine) {
  tool_start();
  rig.reply = (struct reply){5, 5};
  RUN(CALL(SYS_read, 0, SPARE, 4));
  CHECK(rig.state == HALTED && *AT(u8, SPARE) == 0);
}

TEST(a_pointer_that_is_not_the_tools_never_reaches_the_host) {
  tool_start();
  const u64 foreign[] = {0, 0x09000000, 0x20000000, 0x7d00000000, MEMORY_END - 7, STACK_END - 7, UINT64_MAX, (u64)&rig};
  for (u64 i = 0; i < COUNT(foreign); i++) {
    put(SPARE, (u64[]){foreign[i], 8}, 2);
    CHECK(CALL(SYS_write, 1, foreign[i], 8) == -EFAULT && CALL(SYS_read, 0, foreign[i], 8) == -EFAULT);
    CHECK(CALL(WRITEV, 1, SPARE, 1) == -EFAULT && CALL(READV, 0, SPARE, 1) == -EFAULT);
    CHECK(CALL(WRITEV, 1, foreign[i], 1) == -EFAULT && CALL(UNAME, foreign[i]) == -EFAULT);
  }
  CHECK(rig.calls == 0);
}

TEST(a_path_must_end_within_the_tools_memory_and_the_limit) {
  tool_start();
  memset(memory_span(MEMORY_END - 2 * PAGE, 2 * PAGE), 'x', 2 * PAGE);
  CHECK(CALL(OPENAT, 0, MEMORY_END - 10) == -EFAULT && CALL(OPENAT, 0, MEMORY_END - 2 * PAGE) == -ENAMETOOLONG);
  CHECK(rig.calls == 0);
  *AT(char, MEMORY_END - 1) = 0;
  CHECK(CALL(OPENAT, 0, MEMORY_END - PAGE) == 0 && rig.request.length[0] == PAGE - 1);
}

TEST(vectors_are_gathered_and_scattered_in_order) {
  tool_start();
  put(SPARE, (u64[]){SPARE + 200, 2, 0, 0, SPARE + 100, 3}, 6);
  rig.reply = (struct reply){5, 5};
  CHECK(CALL(READV, 0, SPARE, 3) == 5 && !memcmp(AT(char, SPARE + 200), "ab", 2) && !memcmp(AT(char, SPARE + 100), "cde", 3));
  rig.reply.length = 0;
  CHECK(CALL(WRITEV, 1, SPARE, 3) == 5 && !memcmp(rig.buffer[0], "abcde", 5));
  CHECK(CALL(WRITEV, 1, SPARE, 1025) == -EINVAL);
}

TEST(a_read_that_overwrites_its_own_vector_is_checked_again) {
  tool_start();
  put(SPARE, (u64[]){SPARE + 16, 16, SPARE + 100, 8}, 4);
  rig.reply = (struct reply){24, 24};
  CHECK(CALL(READV, 0, SPARE, 2) == -EFAULT);
}

TEST(an_unknown_call_or_one_of_the_supervisors_own_is_enosys) {
  tool_start();
  const u64 numbers[] = {/* socket */ 198, /* clone */ 220, /* execve */ 221, 999, REQUEST_LAUNCH, REQUEST_PROGRAM, REQUEST_END, REQUEST_UNSUPPORTED, 0x10000 + SYS_write};
  for (u64 i = 0; i < COUNT(numbers); i++) CHECK(CALL(numbers[i], 0) == -ENOSYS);
  CHECK(rig.calls == 0);
}

TEST(an_unsupported_call_is_reported_unless_programs_do_without_it) {
  tool_start();
  CHECK(CALL(/* rseq */ 293, 0) == -ENOSYS && CALL(GETPID, 0) == TOOL_PID && rig.unsupported_reports == 0);
  CHECK(CALL(/* clone */ 220, 17) == -ENOSYS && rig.unsupported[0] == 220 && rig.unsupported[1] == 17);
  CHECK(CALL(SYS_mmap, 0, PAGE, /* writable */ 3, /* shared */ 1, 3) == -ENODEV && rig.unsupported[0] == SYS_mmap);
}

TEST(fcntl_takes_a_struct_only_for_a_lock) {
  tool_start();
  const u64 locks[] = {5, 6, 7, 36, 37, 38};
  for (u64 i = 0; i < COUNT(locks); i++) {
    CHECK(CALL(SYS_fcntl, 3, locks[i], SPARE) == 0 && rig.request.length[0] == 32 && rig.request.max_reply == 32);
    CHECK(CALL(SYS_fcntl, 3, locks[i], STACK_END - 31) == -EFAULT);
  }
  CHECK(CALL(SYS_fcntl, 3, /* F_SETFL */ 4, 1) == 0 && rig.request.length[0] == 0);
}

TEST(the_tool_leads_its_own_group_and_session) {
  enum { GETRESUID = 148, SETPGID = 154, GETPGID, GETSID, SETSID };
  tool_start();
  CHECK(CALL(GETPGID, 0) == TOOL_PID && CALL(GETSID, TOOL_PID) == TOOL_PID && CALL(GETPGID, 77) == -ESRCH);
  CHECK(CALL(SETSID, 0) == -EPERM && CALL(SETPGID, 0, 0) == -EPERM && CALL(SETPGID, 77, 0) == -ESRCH);
  CHECK(CALL(GETRESUID, SPARE, SPARE + 4, SPARE + 8) == 0 && *AT(u32, SPARE + 8) == TOOL_ID);
  CHECK(CALL(GETRESUID, SPARE, SPARE, 0) == -EFAULT && rig.calls == 0);
}

TEST(an_exit_status_has_eight_bits) {
  tool_start();
  RUN(CALL(EXIT_GROUP, 0x107));
  CHECK(ended(END_EXIT, 7));
}

TEST(a_call_resumes_after_its_instruction) {
  struct registers registers = tool_start();
  u64 pc = registers.pc;
  registers.x[8] = GETPID;
  tool_trapped(&registers, false);
  CHECK(registers.pc == pc + 4 && registers.x[0] == TOOL_PID);
}

TEST(a_fault_ends_the_tool_with_its_signal) {
  const u64 code = tool_start().pc;
  const u64 faults[][3] = {{code, true, SIGSEGV}, {code + 4, false, SIGTRAP}, {code + 8, false, SIGILL}, {0, false, SIGSEGV}, {MEMORY_END - 2, false, SIGSEGV}};
  for (volatile u64 i = 0; i < COUNT(faults); i++) {
    rig.state = RUNNING;
    RUN(tool_trapped(&(struct registers){.pc = faults[i][0]}, faults[i][1]));
    CHECK(ended(END_SIGNAL, faults[i][2]));
  }
}

TEST(a_blocked_signal_waits_until_it_is_unblocked) {
  tool_start();
  put(SPARE, (u64[]){1 << (SIGTERM - 1)}, 1);
  CHECK(CALL(SIGPROCMASK, 0, SPARE) == 0 && CALL(KILL, TOOL_PID, SIGTERM) == 0);
  RUN(CALL(SIGPROCMASK, 1, SPARE));
  CHECK(ended(END_SIGNAL, SIGTERM));
}

TEST(a_signal_reaches_only_the_tool_and_never_seems_to_be_handled) {
  tool_start();
  put(SPARE, (u64[]){LOW_BASE, 0, 0, 0}, 4);
  CHECK(CALL(KILL, 1, SIGKILL) == -ESRCH && CALL(KILL, TOOL_PID, 65) == -EINVAL && CALL(SIGACTION, SIGKILL, SPARE) == -EINVAL);
  CHECK(CALL(SIGACTION, SIGTERM, SPARE) == 0 && CALL(KILL, TOOL_PID, SIGTERM) == -ENOSYS);
}

TEST(a_broken_pipe_ends_the_tool_unless_it_ignores_the_signal) {
  tool_start();
  rig.reply.result = -EPIPE;
  put(SPARE, (u64[]){1, 0, 0, 0}, 4);
  CHECK(CALL(SIGACTION, SIGPIPE, SPARE, SPARE + 32) == 0 && CALL(SYS_write, 1, SPARE, 1) == -EPIPE);
  CHECK(CALL(SIGACTION, SIGPIPE, SPARE + 32) == 0);
  RUN(CALL(SYS_write, 1, SPARE, 1));
  CHECK(ended(END_SIGNAL, SIGPIPE));
}

TEST(the_clock_starts_at_the_hosts_time_at_the_launch) {
  rig.nanos = 77;
  tool_start();
  rig.nanos += BILLION + 5;
  CHECK(CALL(CLOCK_GETTIME, 0, SPARE) == 0 && *AT(u64, SPARE) == 1001 && *AT(u64, SPARE + 8) == 5);
  CHECK(CALL(CLOCK_GETTIME, 1, SPARE) == 0 && *AT(u64, SPARE) == 1);
}

TEST(a_sleep_is_asked_for_as_a_duration_that_cannot_overflow) {
  tool_start();
  put(SPARE, (u64[]){1002, 0, 999, 0, INT64_MAX, 0, 0, BILLION}, 8);
  CHECK(CALL(CLOCK_NANOSLEEP, 0, 1, SPARE) == 0 && rig.request.argument[0] == 2 * BILLION);
  CHECK(CALL(CLOCK_NANOSLEEP, 0, 1, SPARE + 16) == 0 && rig.request.argument[0] == 0);
  CHECK(CALL(SYS_nanosleep, SPARE + 32) == 0 && (i64)rig.request.argument[0] > INT64_MAX / 2);
  CHECK(CALL(SYS_nanosleep, SPARE + 48) == -EINVAL);
}

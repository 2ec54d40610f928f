/* The host's end of the channel. Memory comes from malloc, so that ASan guards both of its ends. */
#include "rig.h"

struct rig rig;

static u8 *memory, *stack;
static struct request request;
static u64 sent;
static const u8 *answer;
static bool answering;

static struct elf small_program(u64 base) {
  u64 code = offsetof(struct elf, code), data = offsetof(struct elf, data);
  return (struct elf){
      .identity = {0x7f, 'E', 'L', 'F', 2, 1, 1}, .type = base ? 2 : 3, .machine = 183, .entry = base + code,
      .segments_at = offsetof(struct elf, segment), .segment_size = 56, .segments = 2,
      .sections_at = offsetof(struct elf, section), .section_size = 64, .sections = 1,
      .segment = {{1, 5, 0, base, 0, data, data, PAGE}, {1, 6, data, base + PAGE + data, 0, 8, PAGE, PAGE}},
      .section = {.type = 1, .flags = 6, .address = base + code, .offset = code, .size = 16},
      .code = {SVC_INSTRUCTION, /* brk */ 0xd4200020, /* udf */ 0, /* nop */ 0xd503201f},
      .constants = {SVC_INSTRUCTION}, .data = {11, 22},
  };
}

void rig_reset(u64 base) {
  static const char STRINGS[] = "tool\0two words\0A=b";
  free(memory);
  memory = calloc(RIG_MEMORY, 1);
  if (!stack) stack = calloc(STACK_SIZE, 1);
  memory_attach(memory, stack);
  sent = answering = 0;
  rig = (struct rig){
      .program = small_program(base), .program_size = sizeof rig.program, .strings = STRINGS,
      .launch = {RIG_MEMORY, 1000 * BILLION, 2, 1, sizeof STRINGS, "sixteen of these"},
  };
}

u64 machine_nanos(void) { return rig.nanos; }

_Noreturn void machine_halt(void) {
  rig.state = HALTED;
  longjmp(rig.stopped, 1);
}

void channel_send(const void *bytes, u64 length) {
  static u8 wire[MAX_TRANSFER];
  CHECK(length <= MAX_TRANSFER);
  if (length > 0) memcpy(wire, bytes, length);
  if (sent == 0) {
    CHECK(length == sizeof request);
    memcpy(&request, wire, length);
    /* The bounds of SyscallRequest.java. */
    CHECK(request.max_reply <= MAX_TRANSFER && request.length[1] <= 4096);
  } else {
    CHECK(length == request.length[sent - 1]);
    memcpy(rig.buffer[sent - 1], wire, min_u64(length, sizeof *rig.buffer));
  }
  sent = (sent + 1) % 3;
}

static struct reply part_of(const void *bytes, u64 size) {
  u64 offset = min_u64(request.argument[0], size), length = min_u64(request.max_reply, size - offset);
  answer = (const u8 *)bytes + offset;
  return (struct reply){(i64)length, length};
}

static struct reply serve(void) {
  switch (request.number) {
  case REQUEST_LAUNCH: return part_of(&rig.launch, sizeof rig.launch);
  case REQUEST_STRINGS: return part_of(rig.strings, rig.launch.strings);
  case REQUEST_PROGRAM: return part_of(&rig.program, rig.program_size);
  case REQUEST_UNSUPPORTED:
    rig.unsupported_reports++;
    memcpy(rig.unsupported, request.argument, sizeof rig.unsupported);
    return (struct reply){0, 0};
  case REQUEST_END:
    rig.state = ENDED;
    rig.kind = request.argument[0];
    rig.number = request.argument[1];
    longjmp(rig.stopped, 1);
  default:
    rig.calls++;
    rig.request = request;
    answer = NULL;
    return rig.reply;
  }
}

/* The bytes of a system call's reply count up from 'a'. */
void channel_receive(void *bytes, u64 length) {
  CHECK(sent == 0);
  if (!answering) {
    struct reply reply = serve();
    memcpy(bytes, &reply, length);
  } else {
    for (u64 i = 0; i < length; i++) ((u8 *)bytes)[i] = answer ? answer[i] : (u8)('a' + i);
  }
  answering = !answering;
}

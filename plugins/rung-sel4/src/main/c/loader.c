/* Reads a static aarch64 ELF from the host, straight into the tool's memory. */
#include "supervisor.h"

enum { ET_EXEC = 2, ET_DYN = 3, EM_AARCH64 = 183, ELFCLASS64 = 2, ELFDATA2LSB = 1 };
enum { PT_LOAD = 1, PT_INTERP = 3, PF_X = 1, SHT_PROGBITS = 1, SHF_ALLOC_EXECINSTR = 6 };

#define ELF_MAGIC 0x464c457fu
#define MAX_SEGMENTS 64
#define MAX_SECTIONS 128

struct header {
  u32 magic;
  u8 class, data, rest[10];
  u16 type, machine;
  u32 version;
  u64 entry, segments_at, sections_at;
  u32 flags;
  u16 size, segment_size, segments, section_size, sections, names;
};

struct segment {
  u32 type, flags;
  u64 offset, address, physical, file_size, memory_size, alignment;
};

struct section {
  u32 name, type;
  u64 flags, address, offset, size;
  u32 link, info;
  u64 alignment, entry_size;
};

static struct section sections[MAX_SECTIONS];

static void require(bool condition, enum load_error error) {
  if (!condition) host_end(END_LOAD_ERROR, error);
}

/* Fills "sections", and returns their number. A program needs none to run. */
static u64 read_sections(const struct header *header) {
  u64 count = header->section_size == sizeof *sections ? min_u64(header->sections, MAX_SECTIONS) : 0;
  return host_fetch(REQUEST_PROGRAM, header->sections_at, sections, count * sizeof *sections) ? count : 0;
}

/* Go's linker gives every program a section of this name, and stripping keeps it. */
static bool is_go_program(const struct header *header, u64 count) {
  static const char NAME[] = ".go.buildinfo";
  static char names[PAGE];
  if (header->names >= count) return false;
  u64 size = min_u64(sections[header->names].size, sizeof names);
  if (!host_fetch(REQUEST_PROGRAM, sections[header->names].offset, names, size)) return false;
  for (const struct section *section = sections; section < sections + count; section++) {
    u64 same = 0;
    while (same < sizeof NAME && section->name + same < size && names[section->name + same] == NAME[same]) same++;
    if (same == sizeof NAME) return true;
  }
  return false;
}

/*
 * A static PIE is loaded at MEMORY_BASE. Any other program must fit in the second mapping of that
 * memory, at LOW_BASE.
 */
static void load_segment(const struct segment *segment, u64 bias) {
  u64 address = segment->address + bias, offset = bias ? segment->address : address - LOW_BASE;
  u64 max = bias ? MAX_MEMORY_SIZE : MAX_LOW_SIZE;
  require(segment->file_size <= segment->memory_size, LOAD_DAMAGED);
  require(offset < max && segment->memory_size <= max - offset, LOAD_BAD_ADDRESS);
  u8 *target = memory_span(address, segment->memory_size);
  if (!target) host_end(END_OUT_OF_MEMORY, 0);
  require(host_fetch(REQUEST_PROGRAM, segment->offset, target, segment->file_size), LOAD_DAMAGED);
  heap_claim_program(offset, segment->memory_size);
}

/*
 * Replaces each "svc" with CALL_INSTRUCTION. This is for compatibility, not confinement: an "svc"
 * that remains can use only the tool's own capabilities. It scans sections instead of segments,
 * because executable segments also hold constants.
 */
static void rewrite_calls(u64 count, u64 bias) {
  for (const struct section *section = sections; section < sections + count; section++) {
    if (section->type != SHT_PROGBITS || (section->flags & SHF_ALLOC_EXECINSTR) != SHF_ALLOC_EXECINSTR) continue;
    u32 *code = section->address % 4 == 0 ? memory_span(section->address + bias, section->size) : NULL;
    for (u64 i = 0; code && i < section->size / 4; i++)
      if (code[i] == SVC_INSTRUCTION) code[i] = CALL_INSTRUCTION;
  }
}

struct program load_program(void) {
  static struct segment segments[MAX_SEGMENTS];
  struct header header;
  require(host_fetch(REQUEST_PROGRAM, 0, &header, sizeof header) && header.magic == ELF_MAGIC, LOAD_NOT_ELF);
  require(header.class == ELFCLASS64 && header.data == ELFDATA2LSB && header.machine == EM_AARCH64, LOAD_WRONG_MACHINE);
  require(header.type == ET_EXEC || header.type == ET_DYN, LOAD_NOT_ELF);
  require(header.segment_size == sizeof *segments && header.segments <= MAX_SEGMENTS, LOAD_DAMAGED);
  require(host_fetch(REQUEST_PROGRAM, header.segments_at, segments, header.segments * sizeof *segments), LOAD_DAMAGED);
  u64 section_count = read_sections(&header);
  require(!is_go_program(&header, section_count), LOAD_GO);
  const struct segment *end = segments + header.segments;
  for (const struct segment *segment = segments; segment < end; segment++)
    require(segment->type != PT_INTERP, LOAD_DYNAMIC);

  u64 bias = header.type == ET_DYN ? MEMORY_BASE : 0;
  struct program program = {header.entry + bias, 0, header.segments};
  bool starts_in_code = false;
  for (const struct segment *segment = segments; segment < end; segment++) {
    if (segment->type != PT_LOAD || segment->memory_size == 0) continue;
    u64 address = segment->address + bias;
    load_segment(segment, bias);
    if ((segment->flags & PF_X) && program.entry - address < segment->file_size) starts_in_code = true;
    if (header.segments_at - segment->offset < segment->file_size)
      program.headers = address + (header.segments_at - segment->offset);
  }
  require(starts_in_code && header.entry != 0 && header.entry % 4 == 0, LOAD_DAMAGED);
  rewrite_calls(section_count, bias);
  return program;
}

#include "init.h"

const struct step *steps;

/* Returns only if the whole setup is understood, so nothing is done for one that is not. */
enum role setup_read(void) {
  struct frame frame = channel_read_header();
  char **fields = channel_read_strings(frame, FRAME_SETUP);
  size_t count = 0;
  while (fields[3 * count] && fields[3 * count + 2]) count++;
  struct step *read = calloc(count + 1, sizeof *read);
  if (!read) fail("allocate the setup");
  for (size_t i = 0; i < count; i++) {
    read[i] = (struct step){step_named(fields[3 * i]), fields[3 * i], fields[3 * i + 1],
                            fields[3 * i + 2]};
  }
  bool is_whole = !fields[3 * count];
  free(fields);
  steps = read;
  if (setting(STEP_NO_CHANNEL)) channel_out = -1;
  if (frame.stream != VERSION) {
    REFUSE("speak version %d of the protocol, since this init has version %d", frame.stream,
           VERSION);
  }
  if (!is_whole) REFUSE("take a setup whose last step is cut off");
  return steps_check();
}

/* Returns the first value of the first step of this kind, or NULL. */
const char *setting(enum step_kind kind) {
  FOR_STEPS(step) if (step->kind == kind) return step->first;
  return NULL;
}

uint64_t setting_number(enum step_kind kind) {
  const char *text = setting(kind);
  return text ? strtoull(text, NULL, 10) : 0;
}

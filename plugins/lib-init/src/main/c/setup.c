#include "init.h"

const struct step *steps;

static size_t step_count;

/* Adds the steps of one SETUP frame. */
static void read_steps(void) {
  struct frame frame = channel_read_header();
  char **fields = channel_read_strings(frame, FRAME_SETUP);
  size_t count = 0;
  while (fields[3 * count] && fields[3 * count + 2]) count++;
  struct step *all = realloc((void *)steps, (step_count + count + 1) * sizeof *all);
  if (!all) fail("allocate the setup");
  for (size_t i = 0; i < count; i++) {
    all[step_count++] = (struct step){step_named(fields[3 * i]), fields[3 * i], fields[3 * i + 1],
                                      fields[3 * i + 2]};
  }
  all[step_count] = (struct step){0};
  bool is_whole = !fields[3 * count];
  free(fields);
  steps = all;
  if (setting(STEP_NO_CHANNEL)) channel_out = -1;
  if (frame.stream != VERSION) {
    REFUSE("speak version %d of the protocol, since this init has version %d", frame.stream,
           VERSION);
  }
  if (!is_whole) REFUSE("take a setup whose last step is cut off");
}

/* Returns only if the whole setup is understood, so nothing is done for one that is not. */
enum role setup_read(void) {
  read_steps();
  return steps_check();
}

/* Reads what a fork server's setup lacks for one sandbox. */
void setup_read_cgroups(void) {
  size_t known = step_count;
  read_steps();
  for (const struct step *step = steps + known; step->name; step++) {
    if (step->kind != STEP_CGROUP && step->kind != STEP_CGROUP2 && step->kind != STEP_WATCH_MEMORY) {
      REFUSE("add the step \"%s\" to a fork server's", step->name);
    }
  }
  steps_check();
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

#include "init.h"

const struct step *steps;

/* Returns only if the whole setup is understood, so nothing is done for one that is not. */
enum role setup_read(void) {
  struct frame frame = channel_read_header();
  char **words = channel_read_words(frame, SETUP);
  size_t count = 0;
  while (words[3 * count] && words[3 * count + 2]) count++;
  struct step *read = calloc(count + 1, sizeof *read);
  if (!read) fail("allocate the setup");
  for (size_t i = 0; i < count; i++) {
    read[i] = (struct step){words[3 * i], words[3 * i + 1], words[3 * i + 2]};
  }
  bool is_whole = !words[3 * count];
  free(words);
  steps = read;
  if (setting("no-channel")) channel_out = -1;
  errno = EPROTO;
  if (frame.stream != PROTOCOL_VERSION) {
    fail("speak version %d of the protocol, since this init has version %d", frame.stream,
         PROTOCOL_VERSION);
  }
  if (!is_whole) fail("take a setup whose last step is cut off");
  return steps_check();
}

bool is(const struct step *step, const char *name) {
  return !strcmp(step->name, name);
}

/* Returns the first word of the step with this name, or NULL. */
const char *setting(const char *name) {
  FOR_STEPS(step) if (is(step, name)) return step->first;
  return NULL;
}

uint64_t setting_number(const char *name) {
  const char *text = setting(name);
  return text ? strtoull(text, NULL, 10) : 0;
}

/* Refuses a setup with anything that the init would otherwise skip, guess or misread. */
#include "init.h"

#include <arpa/inet.h>

/* The fields are described at Step.Rule. */
static const struct rule {
  const char *name;
  enum value_kind first, second;
  bool repeats;
  unsigned allowed_in, required_in;
  enum step_kind needs;
} RULES[] = {STEP_RULES};

/* Returns 0 for an unknown name. */
enum step_kind step_named(const char *name) {
  for (enum step_kind kind = 1; kind < COUNT(RULES); kind++) {
    if (!strcmp(RULES[kind].name, name)) return kind;
  }
  return 0;
}

static bool is_number(const char *text, uint64_t max) {
  return *text && !text[strspn(text, "0123456789")] && strtoull(text, NULL, 10) <= max;
}

static bool fits(const char *text, enum value_kind kind) {
  struct in6_addr address;
  switch (kind) {
  case VALUE_EMPTY: return !*text;
  case VALUE_ANY: return true;
  case VALUE_TEXT: return *text;
  case VALUE_PATH: return *text == '/';
  case VALUE_NUMBER: return is_number(text, INT64_MAX);
  /* The highest number would tell setresuid() to change nothing. */
  case VALUE_ID: return is_number(text, UINT32_MAX - 1);
  case VALUE_PORT: return is_number(text, UINT16_MAX);
  case VALUE_MODE: return is_number(text, 0777);
  case VALUE_ADDRESS: return inet_pton(strchr(text, ':') ? AF_INET6 : AF_INET, text, &address) == 1;
  /* The kernel refuses an unknown option, but an empty one would end the list. */
  case VALUE_OPTIONS: return *text != ',' && !strstr(text, ",,");
  case VALUE_LIMIT_FILE: return !strcmp(text, "memory.max") || !strcmp(text, "pids.max");
  case VALUE_DEVICE: return !*text || !strcmp(text, "device");
  }
  return false;
}

static enum role role_named(const char *name) {
  static const struct {
    const char *name;
    enum role role;
  } ROLES[] = {ROLE_NAMES};
  if (!name) REFUSE("take a setup without the step \"role\"");
  for (size_t i = 0; i < COUNT(ROLES); i++) {
    if (!strcmp(ROLES[i].name, name)) return ROLES[i].role;
  }
  REFUSE("take the unknown role \"%s\"", name);
}

static void check(const struct step *step, enum role role) {
  if (!step->kind) REFUSE("take the unknown step \"%s\"", step->name);
  const struct rule *rule = &RULES[step->kind];
  if (!(rule->allowed_in & role)) {
    REFUSE("take the step \"%s\" in the role \"%s\"", step->name, setting(STEP_ROLE));
  }
  if (!fits(step->first, rule->first) || !fits(step->second, rule->second)) {
    REFUSE("take the step \"%s\" with the words \"%s\" and \"%s\"", step->name, step->first,
           step->second);
  }
  if (!rule->repeats && strcmp(setting(step->kind), step->first)) {
    REFUSE("take the step \"%s\" twice, with different words", step->name);
  }
}

/* Refuses a setup that has the first of these steps without the second. */
static void check_pair(enum step_kind step, enum step_kind needed) {
  if (setting(step) && !setting(needed)) {
    REFUSE("take the step \"%s\" without \"%s\"", RULES[step].name, RULES[needed].name);
  }
}

enum role steps_check(void) {
  enum role role = role_named(setting(STEP_ROLE));
  FOR_STEPS(step) check(step, role);
  for (enum step_kind kind = 1; kind < COUNT(RULES); kind++) {
    if (RULES[kind].required_in & role) check_pair(STEP_ROLE, kind);
    if (RULES[kind].needs) check_pair(kind, RULES[kind].needs);
  }
  if (!setting(STEP_RUN)) check_pair(STEP_ROLE, STEP_DIRECTORY);
  return role;
}

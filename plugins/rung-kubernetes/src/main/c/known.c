/*
 * The files as the host last had them. No tool can change a file and keep its ctime. The upload
 * fills this before the first collection starts, and from then on only the collector uses it.
 */
#include "connector.h"

#include <search.h>

struct known {
  const char *place;
  struct known *next;
  ino_t inode;
  mode_t mode;
  struct timespec changed;
  bool is_seen;
};

static void *by_place;
static struct known *all;

static int compare_places(const void *one, const void *other) {
  return strcmp(((const struct known *)one)->place, ((const struct known *)other)->place);
}

static bool is_same_time(struct timespec one, struct timespec other) {
  return one.tv_sec == other.tv_sec && one.tv_nsec == other.tv_nsec;
}

static struct known *find(const char *place) {
  struct known **found = tfind(&(struct known){.place = place}, &by_place, compare_places);
  return found ? *found : NULL;
}

static struct known *record(const char *place, const struct stat *file) {
  struct known *entry = find(place);
  if (!entry) {
    entry = calloc(1, sizeof *entry + strlen(place) + 1);
    if (!entry) fail("remember", place);
    entry->place = strcpy((char *)(entry + 1), place);
    if (!tsearch(entry, &by_place, compare_places)) fail("remember", place);
    entry->next = all;
    all = entry;
  }
  entry->inode = file->st_ino;
  entry->mode = file->st_mode;
  entry->changed = file->st_ctim;
  return entry;
}

void known_record(const char *place, const struct stat *file) {
  record(place, file);
}

/* Also records the file, and that the running collection has seen it. */
bool known_is_unchanged(const char *place, const struct stat *file) {
  const struct known *before = find(place);
  bool is_same = before && before->mode == file->st_mode &&
                 (S_ISDIR(file->st_mode) ||
                  (before->inode == file->st_ino && is_same_time(before->changed, file->st_ctim)));
  record(place, file)->is_seen = true;
  return is_same;
}

/* Ends the collection of a tree. */
void known_forget_unseen(const char *root, void (*report)(const char *place)) {
  size_t length = strlen(root);
  for (struct known **link = &all, *entry; (entry = *link);) {
    if (!entry->is_seen && !strncmp(entry->place, root, length) && entry->place[length] == '/') {
      report(entry->place);
      *link = entry->next;
      tdelete(entry, &by_place, compare_places);
      free(entry);
    } else {
      entry->is_seen = false;
      link = &entry->next;
    }
  }
}

/* A file system's clock is coarse. A second write within the tick of a change would go unseen. */
void known_await_tick(struct timespec change) {
  struct stat now;
  do {
    if (utimensat(AT_FDCWD, FILES, NULL, 0) < 0 || stat(FILES, &now) < 0) fail("touch", FILES);
  } while (is_same_time(now.st_ctim, change) && usleep(500) == 0);
}

/*
 * The file helper runs on the host, and handles the trees that a tool has written and may still be
 * changing. It follows no link, waits on no pipe, and takes names as bytes. Java can do none of that.
 */
#ifndef AEGIS_FILE_HELPER_H
#define AEGIS_FILE_HELPER_H

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A deeper tree gives ENAMETOOLONG, and a copy that is over its budget gives EFBIG. */
enum { MAX_DEPTH = 256, CHUNK = 65536 };

#define OPAQUE "user.overlay.opaque"

/* A name in an open folder. */
struct place {
  int folder;
  const char *name;
};

struct copy {
  /* With this, times, pipes and an overlay's marks are kept. Without, files get this owner. */
  bool is_exact;
  uid_t uid;
  gid_t gid;
  int64_t budget;
};

/* Unless it says otherwise, a function that fails returns false or -1, and sets errno. */

/* tree.c */
void close_quietly(int fd);
int open_folder(struct place place);
int open_file(struct place place, struct stat *kind);
DIR *open_listing(struct place place);
const char *next_name(DIR *listing);
bool close_listing(DIR *listing, bool succeeded);
bool is_opaque(int folder);
bool have_same_bytes(int one, int other);
bool tree_usage(struct place place, int depth, int64_t *bytes);
bool tree_remove(struct place place);

/* copy.c. The earlier place has a folder of -1 if there is none. */
bool tree_copy(struct place from, struct place to, struct place earlier, int depth, struct copy *copy);

/* namespace.c */
void override_own_modes(void);
bool try_overlay(int lower, int volume);

#endif

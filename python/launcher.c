// The `whywait` that a wheel puts on PATH: it becomes the command, which is inside the Python package. A Python or
// shell script would pass its interpreter's changes to signals and variables on to the traced program.
#define _GNU_SOURCE

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// From the parent of the scripts' directory: an environment, --user or --prefix; and --target.
static const char kPackages[] = "{/lib*/py*/*-packages,}/whywait/_installation.py";

static _Noreturn void fail(const char* path, const char* reason) {
  fprintf(stderr, "whywait: %s: %s\n", path, reason);
  exit(2);
}

static void remove_last_name(char* path) {
  char* slash = strrchr(path, '/');
  if (slash != NULL) *slash = '\0';
}

static glob_t find_packages(const char* prefix) {
  char pattern[2 * (size_t)PATH_MAX + sizeof kPackages];
  char* end = pattern;
  for (const char* letter = prefix; *letter != '\0'; ++letter) {
    if (strchr("*?[]{},\\", *letter) != NULL) *end++ = '\\';
    *end++ = *letter;
  }
  memcpy(end, kPackages, sizeof kPackages);
  glob_t found;
  if (glob(pattern, GLOB_BRACE, NULL, &found) != 0)
    fail(prefix, "no Python package named whywait is installed here. Install it again, or use `python -m whywait`.");
  return found;
}

// Several Pythons share ~/.local/bin, where the one that installed whywait last has written this program.
static char* installed_last(const glob_t* found) {
  char* newest = found->gl_pathv[0];
  time_t newest_time = 0;
  for (size_t i = 0; i < found->gl_pathc; ++i) {
    struct stat status;
    if (stat(found->gl_pathv[i], &status) != 0 || status.st_mtime <= newest_time) continue;
    newest = found->gl_pathv[i];
    newest_time = status.st_mtime;
  }
  return newest;
}

int main(int argc, char** argv) {
  (void)argc;
  char prefix[PATH_MAX];
  if (realpath("/proc/self/exe", prefix) == NULL) fail("/proc/self/exe", strerror(errno));
  remove_last_name(prefix);
  remove_last_name(prefix);

  const glob_t found = find_packages(prefix);
  char* package = installed_last(&found);
  remove_last_name(package);
  char* command = NULL;
  if (asprintf(&command, "%s/bin/whywait", package) < 0) fail(package, strerror(errno));
  execv(command, argv);
  fail(command, strerror(errno));
}

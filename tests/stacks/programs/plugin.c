#include <unistd.h>

unsigned call_back(unsigned (*function)(void)) { return function() + 1; }

int parent(void) { return getppid() + 1; }

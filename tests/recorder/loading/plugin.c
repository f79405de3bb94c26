#include "calls.h"

#define LINKED(name) name
void make_the_calls(void) { MAKE_THE_CALLS(LINKED); }

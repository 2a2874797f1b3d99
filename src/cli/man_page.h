/* The man page, made from the command table. */
#pragma once

#include "util/arena.h"

/* Prints the man page on standard output, as roff. */
void man_page_print(Arena *arena);

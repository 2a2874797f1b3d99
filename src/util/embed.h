/* Embeds text files in the executable. */
#pragma once

/* Defines `symbol` as the contents of a text file, followed by a NUL. The path is relative to the
 * project's root. The Makefile must list the file as a dependency of the object. */
#define EMBED(symbol, path)                                                           \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol \
            ": .incbin \"" path "\"\n.byte 0\n.popsection");                          \
    extern const char symbol[] __attribute__((visibility("hidden")))

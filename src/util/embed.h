#pragma once

/* Compiles a text file in, as `symbol`, with a NUL after it. The path starts at the project's root,
 * and the Makefile must know that the object depends on it. */
#define EMBED(symbol, path)                                                           \
    __asm__(".pushsection .rodata\n.globl " #symbol "\n.hidden " #symbol "\n" #symbol \
            ": .incbin \"" path "\"\n.byte 0\n.popsection");                          \
    extern const char symbol[] __attribute__((visibility("hidden")))

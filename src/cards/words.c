#include "cards/words.h"

#include "base/json_write.h"

static const Json no_words = {.type = JSON_OBJECT};

const char *words_on_one_line(Arena *arena, const char *text)
{
    return text ? g_strdelimit(arena_printf(arena, "%s", text), "\r\n", ' ') : NULL;
}

const Json *words_with_text(Arena *arena, const Json *words, const char *name, const char *text)
{
    return json_with(arena, words ? words : &no_words, name,
                     json_new_string(arena, text ? text : ""));
}

const Json *words_with_flag(Arena *arena, const Json *words, const char *name, bool flag)
{
    return words_with_text(arena, words, name, flag ? "yes" : "");
}

const Json *words_with_all(Arena *arena, const Json *words, const Json *more)
{
    FOR_EACH(member, more->members, more->length)
        words = json_with(arena, words, member->key, &member->value);
    return words;
}

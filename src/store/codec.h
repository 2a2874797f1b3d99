/* How the core's state is written into JSON columns. Each column carries the version of its
 * encoding. Keywords are stored by name, and a field at its default is left out. The readers fail
 * on damage, and on a key or version that they do not know. */
#pragma once

#include "policy/facts.h"

/* A request without its version: not its submission, terms or edits. Caller frees each. */
char *codec_write_state(const Request *request);
char *codec_write_remarks(const Request *before,
                          const Request *request); /* NULL if they are the same. */
char *codec_write_policy_result(const PolicyResult *policy_result);
char *codec_write_session(const Session *session);

/* Into a request fresh from request_new(), but for what has a column of its own. */
bool codec_read_request(Request *request, const char *state, const char *remarks,
                        const char *policy_result);
bool codec_read_policy_result(Arena *arena, const char *text, PolicyResult *policy_result);
const Session *codec_read_session(Arena *arena, const char *text);

/* Encodes and decodes the state machine's data as JSON columns. Each column carries the version of
 * its encoding. Keywords are stored by name, and a field at its default is left out. The readers
 * fail on damaged data, and on a key or version that they do not know. */
#pragma once

#include "policy/facts.h"

/* The caller frees the string that each writer returns. A request's state excludes what belongs to
 * a version: the submission, the policy result and the edits. */
char *codec_write_state(const Request *request);
/* Returns NULL if the remarks are unchanged since `before`. */
char *codec_write_remarks(const Request *before, const Request *request);
char *codec_write_policy_result(const PolicyResult *policy_result);
char *codec_write_session(const Session *session);

/* Fills in a request that came from request_new(), except for the fields that have their own
 * columns. */
bool codec_read_request(Request *request, const char *state, const char *remarks,
                        const char *policy_result);
bool codec_read_policy_result(Arena *arena, const char *text, PolicyResult *policy_result);
const Session *codec_read_session(Arena *arena, const char *text);

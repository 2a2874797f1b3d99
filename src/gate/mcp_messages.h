/* The JSON-RPC messages that the MCP proxy reads, makes and changes. Texts are in the arena. */
#pragma once

#include "util/json.h"

enum { RPC_PARSE_ERROR = -32700, RPC_INVALID_REQUEST = -32600 };

bool mcp_is_method(const Json *message, const char *method);

/* Why a client's message cannot be passed on; NULL if it can. Some servers read names in any letter
 * case, so a member that is not known here might be a second `method` or `arguments` there. */
const char *mcp_fault_in(Arena *arena, const Json *message);

/* A line that has no fault, without its white space: some servers take a carriage return for the
 * end of a message. */
const char *mcp_as_passed_on(Arena *arena, const char *line, size_t length);

/* The request for a tools/call. */
const Json *mcp_request_for(Arena *arena, const Json *call, const char *server,
                            const char *session);

const char *mcp_error(Arena *arena, const Json *id, int code, const char *text);

/* A failed tool result, which the model reads. */
const char *mcp_refusal(Arena *arena, const Json *id, const char *text);

const char *mcp_progress(Arena *arena, const Json *token, int progress);

/* A server's progress, moved above the `sent` that the proxy has reported. */
const char *mcp_progress_after(Arena *arena, const Json *notification, int sent);

/* A tool's response, with one more text in its content. */
const char *mcp_with_note(Arena *arena, const Json *response, const char *text);

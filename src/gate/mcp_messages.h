/* The JSON-RPC messages that the MCP proxy reads, builds and rewrites. Returned strings are
 * allocated in the arena. */
#pragma once

#include "util/json.h"

enum { RPC_PARSE_ERROR = -32700, RPC_INVALID_REQUEST = -32600 };

bool mcp_is_method(const Json *message, const char *method);

/* Returns the reason why a client's message cannot be forwarded, or NULL if it can. Unknown members
 * are refused because some servers ignore the case of member names, and could read such a member as
 * a second `method` or `arguments`. */
const char *mcp_validate_message(Arena *arena, const Json *message);

/* Returns the line to forward for a message that mcp_validate_message() accepted. White space
 * between tokens is removed, because some servers treat a carriage return as the end of a message.
 */
const char *mcp_line_to_forward(Arena *arena, const char *line, size_t length);

/* Builds the approval request for a tools/call message. */
const Json *mcp_request_for(Arena *arena, const Json *call, const char *server,
                            const char *session);

const char *mcp_error(Arena *arena, const Json *id, int code, const char *text);

/* Builds a tool result with isError set, so that the model reads `text`. */
const char *mcp_refusal(Arena *arena, const Json *id, const char *text);

const char *mcp_progress(Arena *arena, const Json *token, int progress);

/* Rewrites a server's progress notification so that its values are above `sent`, the last progress
 * value that the proxy itself reported. MCP requires progress to increase. */
const char *mcp_progress_after(Arena *arena, const Json *notification, int sent);

/* Returns a tool's response with `text` appended to its content. */
const char *mcp_with_note(Arena *arena, const Json *response, const char *text);

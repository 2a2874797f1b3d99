/* Schema 1: the tables of the first release. */
#include "store/migrations/migration.h"

static const char sql[] =
    /* The small, changing part of a request. The key columns are digests, so they can be kept after
     * erasure. */
    "CREATE TABLE requests ("
    "  id INTEGER PRIMARY KEY,"
    "  agent TEXT NOT NULL,"
    "  type TEXT," /* Case-folded. */
    "  created_at INTEGER NOT NULL,"
    "  closed_at INTEGER,"
    "  outcome TEXT NOT NULL," /* This and the next four are from policy/outcome.h. */
    "  traits INTEGER NOT NULL,"
    "  reviews INTEGER NOT NULL,"
    "  handoff TEXT,"
    "  confidence INTEGER,"
    "  audience TEXT NOT NULL," /* The groups of the request's ladder, as ",leads,finance,". */
    "  kind TEXT NOT NULL,"
    "  risk TEXT NOT NULL,"
    "  status TEXT NOT NULL,"
    "  queued INTEGER NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  expires_at INTEGER,"
    "  wake_at INTEGER," /* When the request's timer is due. */
    "  clean INTEGER,"   /* For the track record; NULL unless a person decided it. */
    "  incident_at INTEGER,"
    "  erased_at INTEGER,"
    "  target_key BLOB,"
    "  idempotency_key BLOB,"
    "  fingerprint BLOB,"
    "  asked_key BLOB,"
    "  session_key BLOB,"
    "  twin_key BLOB," /* NULL once the request no longer blocks duplicates. */
    "  edited_asked_key BLOB,"
    "  edited_twin_key BLOB,"
    "  state TEXT NOT NULL);"
    "CREATE INDEX requests_by_type ON requests (type, id);"
    "CREATE INDEX requests_by_outcome ON requests (outcome, id);"
    "CREATE INDEX requests_by_target ON requests (target_key, id) WHERE target_key IS NOT NULL;"
    "CREATE INDEX requests_by_confidence ON requests ((confidence / 50000000), id)"
    " WHERE confidence IS NOT NULL;"
    /* Requests whose id is ahead of their creation time, because the clock was set back. */
    "CREATE INDEX requests_ahead ON requests (created_at, id)"
    " WHERE id / 1048576 > created_at + 1000;"
    "CREATE INDEX requests_edited_twins ON requests (edited_twin_key, closed_at)"
    " WHERE edited_twin_key IS NOT NULL;"
    "CREATE UNIQUE INDEX requests_by_key ON requests (idempotency_key)"
    " WHERE idempotency_key IS NOT NULL;"
    "CREATE INDEX requests_by_agent ON requests (agent, id);"
    "CREATE INDEX requests_timers ON requests (wake_at) WHERE wake_at IS NOT NULL;"
    "CREATE INDEX requests_pending ON requests (expires_at, id) WHERE status = 'pending';"
    "CREATE INDEX requests_twins ON requests (twin_key, closed_at) WHERE twin_key IS NOT NULL;"
    "CREATE INDEX requests_track ON requests (agent, type, closed_at, clean, incident_at)"
    " WHERE clean IS NOT NULL;"
    "CREATE INDEX requests_repeats ON requests (session_key, asked_key, id)"
    " WHERE session_key IS NOT NULL;"

    /* What was requested, and the policy result (`terms`). Erasure keeps the policy result. */
    "CREATE TABLE versions ("
    "  request INTEGER NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  action_hash TEXT," /* The prefix names the encoding. */
    "  terms TEXT NOT NULL,"
    "  edits TEXT,"
    "  checkpoint TEXT,"
    "  body TEXT,"
    "  PRIMARY KEY (request, version));"

    /* What people and executors wrote. A request's last row is the current one. Erasable text is
     * kept only in append-only tables, because SQLite can leave an old copy of a row behind when it
     * rebalances pages. */
    "CREATE TABLE remarks (request INTEGER NOT NULL, serial INTEGER NOT NULL, remarks TEXT,"
    " PRIMARY KEY (request, serial));"

    "CREATE TABLE agents (agent TEXT PRIMARY KEY, pending INTEGER NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE sessions ("
    "  key BLOB PRIMARY KEY,"
    "  idle_since INTEGER," /* NULL while the session waits for a person. */
    "  state TEXT NOT NULL);"
    "CREATE INDEX sessions_idle ON sessions (idle_since);"

    /* The indexes for `recent` conditions. `watches` lists the indexes, and `marks` has a row for
     * each counted request that an index covers. */
    "CREATE TABLE watches ("
    "  id INTEGER PRIMARY KEY,"
    /* `types` and `path` become NULL once no rule needs the index. The row stays until the index's
     * rows in `marks` have been deleted. */
    "  types TEXT,"
    "  path TEXT,"
    "  unmarked_to INTEGER NOT NULL," /* Requests up to this id are not yet indexed. */
    "  UNIQUE (types, path));"
    "CREATE TABLE marks ("
    "  watch INTEGER NOT NULL,"
    "  loose BLOB NOT NULL,"
    "  at INTEGER NOT NULL,"
    "  request INTEGER NOT NULL,"
    "  exact BLOB NOT NULL,"
    "  PRIMARY KEY (watch, loose, at, request)) WITHOUT ROWID;"

    /* `seq` is also the only event cursor. The payload and its salt can be erased. */
    "CREATE TABLE audit ("
    "  seq INTEGER PRIMARY KEY,"
    "  format INTEGER NOT NULL," /* How `hash` is computed. */
    "  at INTEGER NOT NULL,"
    "  type TEXT NOT NULL,"
    "  event TEXT,"
    "  request INTEGER,"
    "  actor TEXT,"
    "  config BLOB NOT NULL,"
    "  payload_digest BLOB NOT NULL,"
    "  hash BLOB NOT NULL,"
    "  salt BLOB,"
    "  payload TEXT);"
    "CREATE INDEX audit_by_request ON audit (request, seq);"
    "CREATE INDEX audit_by_person ON audit (actor, request) WHERE actor >= 'person:';"
    "CREATE TABLE configurations (digest BLOB PRIMARY KEY, record TEXT NOT NULL);"
    /* The configuration with the highest `seq` is active. Its key covers the secrets too. */
    "CREATE TABLE adoptions (key BLOB PRIMARY KEY, seq INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE restorations (at INTEGER PRIMARY KEY);"
    "CREATE TABLE nodes (node TEXT PRIMARY KEY, up_since INTEGER NOT NULL,"
    " seen_at INTEGER NOT NULL) WITHOUT ROWID;"
    /* Leases on work that one node does for all nodes. */
    "CREATE TABLE duties (duty TEXT PRIMARY KEY, node TEXT NOT NULL, until INTEGER NOT NULL)"
    " WITHOUT ROWID;"

    "CREATE TABLE outbox ("
    "  request INTEGER NOT NULL," /* 0 for a note. */
    "  destination TEXT NOT NULL,"
    "  place INTEGER NOT NULL,"
    "  lane TEXT NOT NULL,"
    "  purpose TEXT NOT NULL,"
    "  status TEXT NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  step INTEGER NOT NULL,"
    "  urgency INTEGER NOT NULL,"
    "  created_at INTEGER NOT NULL,"
    "  attempts INTEGER NOT NULL,"
    /* NULL while waiting behind another message with the same request and destination. */
    "  due_at INTEGER,"
    "  leased INTEGER NOT NULL," /* If set, `due_at` is when the lease expires. */
    "  text TEXT,"
    "  PRIMARY KEY (request, destination, place)) WITHOUT ROWID;"
    "CREATE INDEX outbox_due ON outbox (lane, urgency, due_at) WHERE due_at IS NOT NULL;"

    "CREATE TABLE postings ("
    "  request INTEGER NOT NULL,"
    "  destination TEXT NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  step INTEGER NOT NULL,"
    "  extent TEXT NOT NULL,"
    "  address TEXT,"
    "  reference TEXT,"
    "  PRIMARY KEY (request, destination, version)) WITHOUT ROWID;"
    "CREATE INDEX postings_by_reference ON postings (reference);"

    /* Codes for replies by SMS. A code can be recomputed from its row and the master secret. */
    "CREATE TABLE codes ("
    "  person TEXT NOT NULL,"
    "  tag BLOB NOT NULL,"
    "  request INTEGER NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  draw INTEGER NOT NULL,"
    "  issued_at INTEGER NOT NULL,"
    "  locked INTEGER NOT NULL,"
    "  PRIMARY KEY (person, tag)) WITHOUT ROWID;"
    "CREATE INDEX codes_by_request ON codes (request);"
    "CREATE TABLE repliers (person TEXT PRIMARY KEY, misses INTEGER NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE seen (key BLOB PRIMARY KEY, until INTEGER NOT NULL, count INTEGER NOT NULL)"
    " WITHOUT ROWID;"
    "CREATE INDEX seen_until ON seen (until);"
    "CREATE TABLE sign_ins (cookie BLOB PRIMARY KEY, person TEXT NOT NULL, until INTEGER NOT NULL)"
    " WITHOUT ROWID;"

    /* A private key is derived from its salt and the master secret, which is not in the
     * database. */
    "CREATE TABLE signing_keys (id INTEGER PRIMARY KEY, salt BLOB NOT NULL,"
    " public_key BLOB NOT NULL,"
    "  signs_from INTEGER NOT NULL, retired INTEGER NOT NULL);"

    /* The progress of reviewing pending requests under a new configuration. At most one row. */
    "CREATE TABLE review (expires_at INTEGER NOT NULL, request INTEGER NOT NULL);";

const Migration migration_1 = {sql, .tables = NAMES("requests", "versions", "remarks", "agents",
                                                    "sessions", "watches", "marks", "audit",
                                                    "configurations", "adoptions", "restorations",
                                                    "outbox", "postings", "codes", "repliers",
                                                    "seen", "sign_ins", "signing_keys", "review")};

// An okayd of its own for the benchmarks that have no peer.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HOST, client } from './http.mjs';
import { freePort, launch, retry } from './proc.mjs';

export const BIN = process.env.OKAYD_BIN ?? 'okayd';
const AGENT_KEY = 'benchmark-agent-key-not-a-secret';
const PERSON_KEY = 'benchmark-person-key-not-a-secret';

/** Serves `actions` from `dir`, with whatever an earlier service left there. */
export async function startOkayd(dir, actions) {
  const port = await freePort();
  const file = join(dir, 'okayd.yaml');
  const config = {
    listen: `${HOST}:${port}`,
    agents: { agent: { key: AGENT_KEY, max_pending: 1e8 } },
    people: { approver: { key: PERSON_KEY } },
    groups: { approvers: { people: ['approver'] } },
    ladders: { default: { steps: [{ group: 'approvers', wait: '1d' }] } },
    actions,
  };
  mkdirSync(dir, { recursive: true });
  writeFileSync(file, JSON.stringify(config, null, 1), { mode: 0o600 });
  launch(BIN, ['serve', '-c', file]);
  const headers = (key) => ({ authorization: `Bearer ${key}` });
  const agent = client(port, headers(AGENT_KEY));
  await retry(() => agent.get('/healthz'));
  return {
    file,
    port,
    agent,
    approver: client(port, headers(PERSON_KEY)),
    agentHeaders: headers(AGENT_KEY),
  };
}

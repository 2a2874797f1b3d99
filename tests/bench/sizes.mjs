// Usage: node sizes.mjs. How one approval's time grows with its action, through HTTP and the commands.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import WebSocket from 'ws';
import { HOST } from './lib/http.mjs';
import { BIN, startOkayd } from './lib/okayd.mjs';
import { stopLaunched } from './lib/proc.mjs';
import { timed } from './lib/stats.mjs';

const SIZES = [700, 100_000, 1_000_000];
const shapes = {
  text: (size) => 'Hoàn "tiền"\n'.repeat(size / 18),
  rows: (size) =>
    Array.from({ length: size / 36 }, (_, i) => ({ sku: `A-${i}`, price: i + 0.25, n: 1 })),
};

const dir = mkdtempSync(join(tmpdir(), 'sizes-bench-'));
try {
  const { file, port, agent, approver, agentHeaders } = await startOkayd(dir, {
    pay: {},
    read: { risk: 'low', rules: [{ then: 'allow' }] },
  });
  const socket = new WebSocket(`ws://${HOST}:${port}/v1/socket`, { headers: agentHeaders });
  const next = (event) => new Promise((resolve) => socket.once(event, resolve));
  await next('open');
  const command = (...args) => execFileSync(BIN, [...args, '-c', file], { maxBuffer: 1e8 });

  const table = {};
  for (const [shape, fill] of Object.entries(shapes)) {
    for (const size of SIZES) {
      const action = { type: 'pay', content: fill(size) };
      const requestFile = join(dir, 'request.json');
      writeFileSync(requestFile, JSON.stringify({ action: { ...action, type: 'read' } }));
      const { id } = await agent.post('/v1/requests', { action });
      const ways = {
        'HTTP: ask, decide, wait, redeem': async () => {
          const asked = await agent.post('/v1/requests', { action });
          await approver.post(`/v1/requests/${asked.id}/decision`, {
            decision: 'approve',
            version: 1,
          });
          const { token } = await agent.get(`/v1/requests/${asked.id}?wait=1`);
          await agent.post('/v1/redeem', { token, action });
        },
        'Socket: submit': () => {
          socket.send(JSON.stringify({ op: 'submit', request: { action } }));
          return next('message');
        },
        'okayd ask': () => command('ask', requestFile),
        'okayd show': () => command('show', id),
      };
      const row = (table[`${shape}, ${size} bytes`] = {});
      for (const [name, task] of Object.entries(ways))
        row[name] = Number((await timed(15, task)).toFixed(2));
    }
  }
  console.log('Median milliseconds, one at a time:');
  console.table(table);
} finally {
  await stopLaunched();
  rmSync(dir, { recursive: true, force: true });
}
process.exit(0);

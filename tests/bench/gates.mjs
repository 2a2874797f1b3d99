// Usage: node gates.mjs. The queue's intake, and what a gate adds to a call that the policy allows.
import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { ECHO_SERVER, connectTo, throughProxy } from '../e2e/lib/mcp.mjs';
import { BIN } from '../e2e/lib/process.mjs';
import { startRedis } from '../e2e/lib/redis.mjs';
import { company, startService } from '../e2e/lib/service.mjs';
import { makeRequest } from './driver.mjs';
import { timed } from './lib/stats.mjs';

const ENTRIES = 100_000;
let cleanUp;
const t = { after: (task) => (cleanUp = task) };
const service = await startService(t);
const env = service.commandEnv;

const figures = {};
const [direct, proxied] = [await connectTo(t, ECHO_SERVER), await throughProxy(t, env)];
for (const [size, runs] of [
  [100, 501],
  [100_000, 51],
]) {
  const input = { text: 'x'.repeat(size) };
  const use = (n) => ({
    hook_event_name: 'PreToolUse',
    tool_name: 'read_it',
    tool_input: input,
    tool_use_id: `${size}-${n}`,
  });
  const call = (client) => async () => {
    if ((await client.callTool({ name: 'read_it', arguments: input })).isError)
      throw new Error('refused');
  };
  figures[`${size} bytes`] = {
    'The hook': await timed(51, (n) => {
      if (execFileSync(BIN, ['hook', 'claude-code'], { env, input: JSON.stringify(use(n)) }).length)
        throw new Error('denied');
    }),
    'run -- true': await timed(51, () =>
      execFileSync(BIN, ['run', '--type', 'read_it', '/bin/true', input.text], { env }),
    ),
    'MCP, direct': await timed(runs, call(direct)),
    'MCP, through the proxy': await timed(runs, call(proxied)),
  };
}
console.table(
  JSON.parse(JSON.stringify(figures, (_, ms) => (ms.toFixed ? Number(ms.toFixed(2)) : ms))),
);

const redis = await startRedis(t, []);
const { summary, arguments: parameters, context } = makeRequest();
const body = JSON.stringify({
  action: { type: 'read_it', description: summary, n: '#', ...parameters },
  supporting_data: context,
});
await redis.send(
  'EVAL',
  `for i = 1, ${ENTRIES} do redis.call('XADD', 'in', '*', 'request', (ARGV[1]:gsub('#', i))) end`,
  '0',
  body,
);
await service.reload(
  company({
    agents: { 'support-agent': { queue: { url: redis.url, requests: 'in', results: 'out' } } },
  }),
);
const began = performance.now();
const rate = () => Math.round((ENTRIES * 1000) / (performance.now() - began));
const isDrained = async () => /pending,0,.*lag,0$/.test(await redis.send('XINFO', 'GROUPS', 'in'));
while (!(await isDrained())) await sleep(20);
console.log(`Entries of ${body.length} bytes, taken in and acknowledged: ${rate()} a second`);
while ((await redis.send('XLEN', 'out')) < ENTRIES) await sleep(20);
console.log(`Until the last has its result: ${rate()} a second`);
await cleanUp();
process.exit(0);

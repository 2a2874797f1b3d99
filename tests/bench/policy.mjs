// Usage: node policy.mjs [STORED]. Measures how a large policy and a long history slow a submit,
// and how long `explain` takes. Short runs are interleaved so that all see the same machine load.
import { execFileSync } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { makeRequest } from './driver.mjs';
import { BIN, rateOf, startOkayd } from './lib/okayd.mjs';
import { stopLaunched } from './lib/proc.mjs';
import { median, timed } from './lib/stats.mjs';

const STORED = Number(process.argv[2] ?? 1_000_000);
const [ACTIONS, TARGETS, ROUNDS, SPELL] = [500, 200_000, 7, 15_000];

const byAmount = [
  { when: { 'action.amount': { gt: 10_000 } }, then: 'ask' },
  { when: { 'action.currency': 'EUR' }, then: 'allow', risk: 'low' },
];
const recent = { when: { recent: { same: 'action.target', within: '30d', gte: 50 } }, then: 'ask' };
const small = { 'payments.*': { rules: byAmount } };
// Half of the action names are globs, and the action that the benchmark submits comes last.
const large = {
  ...Object.fromEntries(
    Array.from({ length: ACTIONS - 1 }, (_, i) => [
      `tool${i}${i % 2 ? '.*' : ''}`,
      { rules: byAmount },
    ]),
  ),
  'payments.*': { rules: [recent, ...byAmount] },
};

function request() {
  const { summary, tool, arguments: parameters, context } = makeRequest();
  const action = {
    type: tool,
    description: summary,
    target: `vendor-${randomInt(TARGETS)}`,
    ...parameters,
  };
  return { request_id: randomUUID(), action, supporting_data: context };
}

const submit = ({ agent }, count) =>
  rateOf(count, async () => {
    const { status, message } = await agent.post('/v1/requests', request());
    if (status !== 'approved') throw new Error(message);
  });

execFileSync(join(dirname(BIN), 'routing-bench'), { stdio: 'inherit' });

const root = mkdtempSync(join(tmpdir(), 'policy-bench-'));
try {
  console.error(`Storing ${STORED} requests.`);
  await submit(await startOkayd(join(root, 'large'), large), STORED);
  await stopLaunched();
  cpSync(join(root, 'large'), join(root, 'small'), { recursive: true });
  execFileSync('sqlite3', [join(root, 'small/data/okayd.db'), 'DELETE FROM recent_values']);
  execFileSync('sync');

  const services = {
    'One action, empty store': await startOkayd(join(root, 'empty'), small),
    [`One action, ${STORED} stored`]: await startOkayd(join(root, 'small'), small),
    [`${ACTIONS} actions and recent, ${STORED} stored`]: await startOkayd(
      join(root, 'large'),
      large,
    ),
  };
  const rates = Object.values(services).map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    for (const [i, service] of Object.values(services).entries())
      rates[i].push(await submit(service, SPELL));
  }
  const share = (i, of) =>
    median(rates[i].map((rate, round) => rate / rates[of][round])).toFixed(2);
  console.table(
    Object.fromEntries(
      Object.keys(services).map((name, i) => [
        name,
        {
          'Submits a second': Math.round(median(rates[i])),
          'Of the first': share(i, 0),
          'Of the second': share(i, 1),
        },
      ]),
    ),
  );

  const file = join(root, 'request.json');
  writeFileSync(file, JSON.stringify(request()));
  const explain = () => execFileSync(BIN, ['explain', file, '-c', Object.values(services)[2].file]);
  console.log(`explain with ${ACTIONS} actions: ${(await timed(21, explain)).toFixed(1)} ms`);
} finally {
  await stopLaunched();
  rmSync(root, { recursive: true, force: true });
}
process.exit(0);

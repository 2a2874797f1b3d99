// Usage: node record.mjs [STORED [FOLDER]]. Measures search, reports, verification and replay on a
// large audit log, and the latency of decisions while they run. If FOLDER is given, it is filled
// once and kept for later runs.
import { spawn } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { makeRequest } from './driver.mjs';
import { client } from './lib/http.mjs';
import { BIN, rateOf, startOkayd } from './lib/okayd.mjs';
import { stopLaunched, usage } from './lib/proc.mjs';
import { percentile, timed } from './lib/stats.mjs';

const STORED = Number(process.argv[2] ?? 1_000_000);
const root = process.argv[3] ?? mkdtempSync(join(tmpdir(), 'record-bench-'));
const keyOf = (name) => `benchmark-key-of-${name}-not-a-secret`;
const AGENTS = ['billing', 'support', 'ops', 'rare'];
const PEOPLE = ['lead', 'manager', 'locum'];
const withKeys = (names) => Object.fromEntries(names.map((name) => [name, { key: keyOf(name) }]));
const policy = (limit, ...first) => ({
  '*': {
    rules: [
      ...first,
      { when: { 'action.amount': { lt: limit } }, then: 'allow', risk: 'low' },
      { when: { 'action.amount': { gte: 950 } }, then: 'deny' },
    ],
  },
});
const settings = {
  agents: withKeys(AGENTS),
  people: withKeys(PEOPLE),
  groups: { approvers: { people: [...PEOPLE, 'approver'] } },
};

/** Picks a random name. The last is picked once in 20,000 times, so filtering on it finds few. */
const skewed = (names) => (randomInt(20_000) ? names[randomInt(names.length - 1)] : names.at(-1));

async function fill({ port }) {
  const as = Object.fromEntries(
    [...AGENTS, ...PEOPLE].map((name) => [
      name,
      client(port, { authorization: `Bearer ${keyOf(name)}` }),
    ]),
  );
  await rateOf(STORED, async () => {
    const { summary, arguments: parameters, context } = makeRequest();
    const type = skewed(['refund', 'pay', 'publish', 'deploy', 'email', 'erase']);
    const action = {
      ...parameters,
      type,
      description: summary,
      target: `c-${randomInt(200_000)}`,
      amount: randomInt(1000),
    };
    const confidence = skewed([0.99, 0.95, 0.9, 0.8, 0.1]);
    const { id, status } = await as[skewed(AGENTS)].post('/v1/requests', {
      request_id: randomUUID(),
      action,
      confidence,
      supporting_data: context,
    });
    if (status !== 'pending') return;
    const decision = randomInt(200) ? skewed(['approve', 'modify']) : 'reject';
    await as[skewed(PEOPLE)].post(`/v1/requests/${id}/decision`, {
      decision,
      version: 1,
      changes: decision === 'modify' ? { 'action.amount': 1.5 } : undefined,
    });
  });
}

/** Times an okayd command, and meanwhile times decisions on one request at a time. */
async function command(service, ...args) {
  const began = performance.now();
  const child = spawn(BIN, [...args, '-c', service.file], {
    stdio: ['ignore', args.includes('--json') && args[0] === 'audit' ? 'pipe' : 'ignore', 2],
  });
  let [output, rssMb, seconds] = ['', 0];
  child.stdout?.on('data', (text) => (output += text));
  const closed = once(child, 'close').then(() => (seconds = (performance.now() - began) / 1000));
  const decisions = [];
  for (; !seconds; await sleep(10)) {
    if (decisions.length % 50 === 10) rssMb = Math.max(rssMb, usage([child.pid]).rssMb);
    const { id } = await service.agent.post('/v1/requests', {
      action: { type: 'pay', amount: 900, n: randomUUID() },
    });
    decisions.push(
      await timed(1, () =>
        service.approver.post(`/v1/requests/${id}/decision`, { decision: 'approve', version: 1 }),
      ),
    );
  }
  await closed;
  if (child.exitCode > 1) throw new Error(`${args[0]} failed`);
  return {
    seconds,
    output,
    MiB: Math.round(rssMb),
    'Decision p99 ms': Number(percentile(decisions, 0.99).toFixed(1)),
  };
}

try {
  const isFilled = existsSync(join(root, 'data'));
  const service = await startOkayd(root, policy(700), settings);
  if (!isFilled) await fill(service);

  const pages = {};
  for (const query of [
    'agent=support',
    'agent=rare',
    'person=lead',
    'person=locum',
    'type=erase',
    'target=c-77',
    'outcome=modified',
    'outcome=approved',
    'max_confidence=0.5',
    'min_confidence=0.96&max_confidence=0.98',
    'until=2020-01-01',
    'agent=ops&type=pay&outcome=rejected_by_person',
    'agent=rare&person=lead&outcome=approved',
    'person=lead&outcome=rejected_by_policy',
  ]) {
    let page;
    const ms = await timed(
      7,
      async () => (page = await service.approver.get(`/v1/audit?${query}`)),
    );
    pages[query] = { ms: Number(ms.toFixed(1)), found: page.requests.length, last: !page.next };
  }
  console.table(pages);
  console.log(
    `A report on all of them: ${Math.round(await timed(5, () => service.approver.get('/v1/report')))} ms`,
  );
  console.log(`The service: ${Math.round(service.rssMb())} MiB`);

  const policyFile = (name, actions) => {
    writeFileSync(
      join(root, name),
      JSON.stringify({ ...JSON.parse(readFileSync(service.file)), actions }),
    );
    return join(root, name);
  };
  const recent = {
    when: { recent: { same: 'action.target', within: '30d', gte: 3 } },
    then: 'ask',
  };
  const trusted = { when: { track_record: { gte: 0.99 } }, then: 'allow', risk: 'low' };
  const jobs = {};
  for (const [name, ...args] of [
    ['audit verify (entries)', 'audit', 'verify', '--json'],
    ['replay', 'replay', policyFile('looser.yaml', policy(800))],
    ['replay with recent', 'replay', policyFile('recent.yaml', policy(800, recent))],
    ['replay with track_record', 'replay', policyFile('trusted.yaml', policy(800, trusted))],
    ['audit as CSV (a tenth)', 'audit', '--format=csv', `--limit=${STORED / 10}`],
  ]) {
    const { seconds, output, ...rest } = await command(service, ...args);
    const count = output
      ? JSON.parse(output).entries
      : name.includes('tenth')
        ? STORED / 10
        : STORED;
    jobs[name] = { 'A second': Math.round(count / seconds), ...rest };
  }
  console.table(jobs);
} finally {
  await stopLaunched();
  if (!process.argv[3]) rmSync(root, { recursive: true, force: true });
}
process.exit(0);

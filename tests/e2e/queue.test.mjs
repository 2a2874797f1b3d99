// Requests over Redis Streams.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { until } from './lib/process.mjs';
import { startRedis } from './lib/redis.mjs';
import { company, payment, startService } from './lib/service.mjs';

const queued = (url, more) =>
  company({
    agents: { 'support-agent': { queue: { url, requests: 'in', results: 'out' }, ...more } },
  });
const stored = (service) => service.query('SELECT count(*) AS n FROM requests')[0].n;

test('a backlog is consumed, invalid entries get errors, and outcomes are published', async (t) => {
  const redis = await startRedis(t);
  const bad = [
    await redis.send('XADD', 'in', '*', 'body', '{}'),
    await redis.send('XADD', 'in', '*', 'request', Buffer.from('{"\xff\0', 'latin1')),
    await redis.add({ request_id: 'mine', acton: {} }),
    await redis.add(payment({ reasoning: 'x'.repeat(2 ** 21) })),
  ];
  const request = payment({ checkpoint: [7] });
  const entry = await redis.add(request);
  const service = await startService(t, queued(redis.url));
  const pending = await redis.result(({ status }) => status === 'pending');
  assert.equal(pending.request_id, entry);
  assert.deepEqual(
    (await redis.results())
      .slice(0, 4)
      .map(({ entry, request_id, code }) => [entry, request_id, code]),
    [
      [bad[0], bad[0], 'invalid_field'],
      [bad[1], bad[1], 'invalid_json'],
      [bad[2], 'mine', 'unknown_field'],
      [bad[3], bad[3], 'too_large'],
    ],
  );

  await service.lead.decide(await service.agent.ask(), 'approve');
  await service.lead.decide(pending, 'approve');
  const approved = await redis.result(({ status }) => status === 'approved');
  assert.deepEqual([approved.id, approved.checkpoint], [pending.id, [7]]);
  assert.equal((await service.agent.redeem(approved)).status, 200);
  await redis.add({ ...request, request_id: entry });
  await redis.result(({ redeemed_at }) => redeemed_at);
  await until(async () => !(await redis.unacknowledged()));
  assert.equal(stored(service), 2);
});

test('a bad entry is acknowledged only once its error has been written', async (t) => {
  const redis = await startRedis(t);
  await redis.send('SET', 'out', 'not a stream');
  const entry = await redis.add({ acton: {} });
  const service = await startService(t, queued(redis.url));
  await until(() => service.log.includes('WRONGTYPE'));
  await redis.send('DEL', 'out');
  assert.equal((await redis.result(({ code }) => code === 'unknown_field')).entry, entry);
});

test('an entry that duplicates an HTTP request receives its outcome', async (t) => {
  const redis = await startRedis(t);
  const service = await startService(t, queued(redis.url));
  const request = payment({ request_id: 'both' });
  const asked = await service.agent.ask(request);
  await redis.add(request);
  await redis.result(({ id }) => id === asked.id);
  await service.lead.decide(asked, 'approve');
  await redis.result(({ token }) => token);
});

test('the consumer pauses at max_pending, and drops nothing', async (t) => {
  const redis = await startRedis(t);
  const service = await startService(t, queued(redis.url, { max_pending: 1 }));
  const entries = [
    await redis.add(payment()),
    await redis.add(payment()),
    await redis.add(payment()),
  ];
  for (const entry of entries) {
    const view = await redis.result(({ request_id }) => request_id === entry);
    assert.equal(view.status, 'pending');
    await service.lead.decide(view, 'reject');
  }
  assert.match(service.log, /max_pending/);
});

test("an ACL user claims a dead consumer's entries once its password is corrected", async (t) => {
  const redis = await startRedis(t);
  await redis.send(
    'ACL',
    'SETUSER',
    'okayd',
    'on',
    '>url-secret@1',
    '~in',
    '~out',
    '+@stream',
    '+select',
  );
  await redis.send('SELECT', '3');
  const [deleted, left] = [await redis.add(payment()), await redis.add(payment())];
  await redis.send('XGROUP', 'CREATE', 'in', 'okayd', '0');
  await redis.send('XREADGROUP', 'GROUP', 'okayd', 'dead', 'STREAMS', 'in', '>');
  await redis.send('XCLAIM', 'in', 'okayd', 'dead', '0', deleted, left, 'IDLE', '60000');
  await redis.send('XDEL', 'in', deleted);
  const as = (password) => queued(`${redis.url.replace('//', `//okayd:${password}@`)}/3`);
  const service = await startService(t, as('url-secret-wrong'));
  await until(() => service.log.includes('refused the user name or password'));
  await service.reload(as('url-secret%401'));
  await redis.result(({ request_id }) => request_id === left);
  await until(async () => !(await redis.unacknowledged()));

  await redis.send('DEL', 'in');
  const afterwards = await redis.add(payment());
  await redis.result(({ request_id }) => request_id === afterwards);
});

test("a paused session's hand-off is reported in the results too", async (t) => {
  const redis = await startRedis(t);
  const service = await startService(t, queued(redis.url, { session: { max_steps: 1 } }));
  for (let i = 0; i < 2; i++) await redis.add({ action: { type: 'read_it', i } });
  const { handoff_id } = await redis.result(({ reason }) => reason === 'session_paused');
  await service.lead.decide({ id: handoff_id, version: 1 }, 'resume');
  await redis.result(({ id, status }) => id === handoff_id && status === 'resumed');
});

test('50,000 entries give 50,000 requests and results, while okayd and Redis are repeatedly killed', async (t) => {
  const ENTRIES = 50_000;
  const redis = await startRedis(t);
  const add = `for i = 1, ${ENTRIES} do redis.call('XADD', 'in', '*', 'request', '{"action":{"type":"read_it","n":' .. i .. '}}') end`;
  await redis.send('EVAL', add, '0');
  const service = await startService(t, queued(redis.url));
  for (let round = 1; round <= 6; round++) {
    await until(() => stored(service) > (round * ENTRIES) / 10);
    if (round % 2) await service.crashAndRestart();
    else await redis.kill().then(redis.start);
  }
  const answered = new Set();
  for (let after = '0', heardAt = Date.now(); answered.size < ENTRIES; await sleep(20)) {
    for (const [id, [, text]] of await redis.send(
      'XRANGE',
      'out',
      `(${after}`,
      '+',
      'COUNT',
      '5000',
    )) {
      const { status, action } = JSON.parse(text);
      assert.equal(status, 'approved');
      answered.add(action.n);
      [after, heardAt] = [id, Date.now()];
    }
    assert(Date.now() - heardAt < 30_000, `only ${answered.size} were answered`);
  }
  await until(async () => !(await redis.unacknowledged()));
  assert.equal(stored(service), ENTRIES);
});

test('expires_in counts from when the entry was queued', async (t) => {
  const redis = await startRedis(t);
  const add = (expires_in, age) =>
    redis.send(
      'XADD',
      'in',
      `${Date.now() - age}-0`,
      'request',
      JSON.stringify({ action: { type: 'read_it' }, expires_in }),
    );
  const [late, inTime] = [await add('2s', 5000), await add('1h', 4000)];
  await startService(t, queued(redis.url));
  assert.match((await redis.result(({ entry }) => entry === late)).detail, /already passed/);
  const { created_at, expires_at } = await redis.result(({ request_id }) => request_id === inTime);
  assert(Date.parse(expires_at) - Date.parse(created_at) <= 3_597_000);
});

// The outbox, through named webhooks and agents' callbacks.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from './lib/process.mjs';
import { company, freePort, payment, startService } from './lib/service.mjs';
import { answerWith, startSink } from './lib/sink.mjs';

const through = (sink, more) =>
  company({ channels: { feed: { ...sink.channel, ...more } }, via: ['feed'] });
const types = (sink) => sink.received.map(({ type }) => type);

test("only the agent's callback receives the token and the checkpoint", async (t) => {
  const [feed, callback] = [await startSink(t), await startSink(t)];
  const service = await startService(
    t,
    company({
      channels: { feed: { ...feed.channel, events: ['request.approved'] } },
      via: ['feed'],
      agents: { 'support-agent': { callback: callback.endpoint } },
    }),
  );
  await service.as('other').ask({ action: { type: 'drop' } });
  const asked = await service.agent.ask(payment({ checkpoint: { resume: 'here' } }));
  await service.lead.decide(asked, 'approve');

  const { type, data } = await callback.message(0);
  assert.deepEqual([type, data.checkpoint], ['request.approved', { resume: 'here' }]);
  assert.equal((await service.agent.redeem(data)).status, 200);
  assert.doesNotMatch((await feed.message(0)).text, /checkpoint|"token"/);
  assert.deepEqual(types(feed), ['request.approved']);
});

test('a failed delivery is audited, and retried with the same id after Retry-After', async (t) => {
  const sink = await startSink(t, {
    anyTime: true,
    answer: answerWith(429, { 'retry-after': '40' }),
  });
  const witness = await startSink(t, { anyTime: true });
  const { agents } = company({ agents: { other: { callback: witness.endpoint } } });
  const service = await startService(
    t,
    { ...through(sink), agents },
    { clock: '2027-01-12T10:00Z' },
  );
  await service.agent.ask();
  await until(() => service.entries('delivery_failed').length);
  sink.answer = answerWith(204);

  // The back-off is over, but Retry-After still pauses the destination, even for a new request.
  await service.setClock('2027-01-12T10:00:20Z');
  await service.agent.ask();
  await service.as('other').ask({ action: { type: 'drop' } });
  await witness.message(0);
  await until(() => !service.query('SELECT 1 FROM outbox WHERE leased = 1').length);
  assert.equal(sink.received.length, 1);
  await service.setClock('2027-01-12T10:00:55Z');
  await sink.message(2);
  assert.equal(sink.received.filter(({ id }) => id === sink.received[0].id).length, 2);
  const [{ detail, final }] = service.entries('delivery_failed');
  assert.deepEqual([detail, final], ['HTTP 429', false]);
});

test('a redirect is not followed, and a message that never arrives is recorded as failed', async (t) => {
  const sink = await startSink(t, {
    anyTime: true,
    answer: answerWith(307, { location: '/elsewhere' }),
  });
  const config = company({ agents: { 'support-agent': { callback: sink.endpoint } } });
  const service = await startService(t, config, { clock: '2027-01-12T00:00Z' });
  await service.agent.ask({ action: { type: 'drop' } });
  for (let attempt = 1; attempt < 10; attempt++) {
    await until(() => service.entries('delivery_failed').length >= attempt);
    await service.setClock(Date.parse('2027-01-12T00:00Z') + attempt * 86_400_000);
  }
  await until(() => service.entries('delivery_failed').at(-1).final);
  assert(sink.received.every(({ path }) => path === '/url-secret'));
  assert.deepEqual(service.query('SELECT * FROM outbox'), []);
});

test('when a step cannot be reached the next starts at once', async (t) => {
  const sink = await startSink(t, { answer: answerWith(410) });
  const service = await startService(t, through(sink));
  const asked = await service.agent.ask();
  await until(() => service.entries('delivery_failed').length === 2);
  const view = await service.agent.view(asked);
  assert.deepEqual([view.status, view.group], ['pending', 'finance']);
});

test('a long Retry-After escalates every request for that destination, not only the first', async (t) => {
  const sink = await startSink(t, { answer: answerWith(429, { 'retry-after': '3600' }) });
  const service = await startService(t, through(sink));
  for (let i = 0; i < 2; i++) {
    const asked = await service.agent.ask();
    await until(async () => (await service.agent.view(asked)).group === 'finance');
  }
  assert.equal(sink.received.length, 1);
});

test('approve-on-expiry does not apply if the service was frozen', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const lapsing = (expires_in) => ({ risk: 'low', on_expiry: 'approve', expires_in });
  const actions = { pay: lapsing('1s'), slow: lapsing('8s') };
  const service = await startService(t, { ...through(sink), actions }, { monotonic: true });
  assert.equal(
    (await service.agent.view(await service.agent.ask(), 20)).reason,
    'approved_on_expiry',
  );
  const asked = await service.agent.ask({ action: { type: 'slow' } });
  await until(() => service.entries('delivered').length === 3);
  await service.freeze(8000);
  assert.equal((await service.agent.view(asked, 20)).status, 'expired');
});

test('a dead or slow destination delays no other', async (t) => {
  const stalled = await startSink(t, { answer: () => {} });
  const healthy = await startSink(t);
  const dead = { ...healthy.channel, url: `http://127.0.0.1:${await freePort()}/url-secret` };
  const channels = { stalled: stalled.channel, dead, healthy: healthy.channel };
  const service = await startService(t, company({ channels, via: Object.keys(channels) }));
  for (let i = 0; i < 200; i++) await service.agent.ask();
  await healthy.message(199);
  // The stalled destination has reached its concurrency limit, and no send has timed out yet.
  await stalled.message(63);
  assert.equal(stalled.received.length, 64);
});

test('a message that was in flight at a crash is sent again, and a stale one is not', async (t) => {
  const sink = await startSink(t, { answer: () => {} });
  const service = await startService(t, through(sink));
  const open = await service.agent.ask();
  const decided = await service.agent.ask();
  await sink.message(1);
  await service.lead.decide(decided, 'reject');

  sink.answer = answerWith(200);
  await service.crashAndRestart();
  await until(() => service.query('SELECT * FROM outbox').length === 0);
  assert.deepEqual(
    sink.received
      .slice(2)
      .map(({ type, data }) => `${data.id} ${type}`)
      .sort(),
    [`${open.id} request.pending`, `${decided.id} request.rejected`],
  );
  assert.equal(service.entries('delivery_dropped').length, 1);
});

test('a message for a channel that was removed is recorded as failed', async (t) => {
  const sink = await startSink(t);
  const service = await startService(t, through(sink));
  const asked = await service.agent.ask();
  await sink.message(0);
  await service.reload(company());
  await service.lead.decide(asked, 'approve');
  assert.match(
    (await until(() => service.entries('delivery_failed')[0])).detail,
    /no longer configured/,
  );
});

// The WebSocket, driven by the npm package ws.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { company, payment, startService } from './lib/service.mjs';
import { connect } from './lib/socket.mjs';

const summary = (events) => events.map(({ event, request }) => `${event} ${request.id}`);

test('the socket submits, decides and cancels, and stays open after an error', async (t) => {
  const service = await startService(t);
  await assert.rejects(connect(t, service, 'stranger'), /401/);
  assert.equal((await service.agent.get('/v1/socket')).status, 400);
  const agent = await connect(t, service, 'support-agent');
  const lead = await connect(t, service, 'lead');

  assert.equal((await agent.sendText(null, '{nonsense')).error.code, 'invalid_json');
  assert.equal((await agent.send({ op: 'sumbit' })).error.field, 'op');
  assert.equal(
    (await agent.send({ op: 'submit', request: { action: {} } })).error.field,
    'action.type',
  );
  assert.equal((await agent.send({ op: 'subscribe', after: 999 })).error.field, 'after');
  assert.equal((await lead.send({ op: 'submit', request: payment() })).error.status, 403);
  assert.equal((await lead.send({ op: 'cancel', id: 'x' })).error.status, 404);

  const { request } = await agent.send({
    op: 'submit',
    request: payment({ reasoning: 'é'.repeat(500_000) }),
  });
  assert.equal(request.reasoning.length, 500_000);
  const approval = { op: 'decide', id: request.id, decision: 'approve', version: 1 };
  assert.equal((await agent.send(approval)).error.status, 403);
  assert.equal((await lead.send(approval)).request.status, 'approved');
  assert.equal((await agent.send({ op: 'cancel', id: request.id })).request.status, 'cancelled');

  agent.ws.send('x'.repeat(3 * 1024 * 1024));
  assert.equal(await agent.closed, 1009);
});

test('each subscriber gets the events of what it may see, and only the agent gets the token', async (t) => {
  const service = await startService(t);
  const [agent, lead, other] = await Promise.all(
    ['support-agent', 'lead', 'other'].map((name) => connect(t, service, name)),
  );
  for (const socket of [agent, lead, other]) await socket.send({ op: 'subscribe' });
  const asked = await service.agent.ask();
  await service.lead.decide(asked, 'approve');
  const own = await service.as('other').ask();

  assert((await agent.event(1)).request.token);
  assert.equal((await lead.event(1)).request.token, undefined);
  await Promise.all([lead.event(2), other.event(0)]);
  assert.deepEqual(summary(agent.events), [
    `request.pending ${asked.id}`,
    `request.approved ${asked.id}`,
  ]);
  assert.deepEqual(summary(other.events), [`request.pending ${own.id}`]);
});

test('a reconnect with the last cursor misses no event, across a crash and under load', async (t) => {
  const service = await startService(t);
  const first = await connect(t, service, 'lead');
  await first.send({ op: 'subscribe' });
  await service.agent.ask();
  const { cursor } = await first.event(0);
  await service.crashAndRestart();

  const agent = await connect(t, service, 'support-agent');
  const submitMany = () =>
    Promise.all(
      Array.from({ length: 600 }, () => agent.send({ op: 'submit', request: payment() })),
    );
  const missed = await submitMany();
  const second = await connect(t, service, 'lead');
  const [live] = await Promise.all([submitMany(), second.send({ op: 'subscribe', after: cursor })]);
  await second.event(1199);
  assert.deepEqual(
    summary(second.events),
    [...missed, ...live].map(({ request }) => `request.pending ${request.id}`),
  );
});

test('a subscriber that stops reading loses no events, and blocks no other client', async (t) => {
  const service = await startService(t);
  const slow = await connect(t, service, 'lead');
  await slow.send({ op: 'subscribe' });
  slow.ws.pause();
  const ids = [];
  for (let i = 0; i < 60; i++)
    ids.push((await service.agent.ask(payment({ reasoning: 'x'.repeat(400_000) }))).id);
  slow.ws.resume();
  await slow.event(59);
  assert.deepEqual(
    slow.events.map(({ request }) => request.id),
    ids,
  );
});

test('the socket closes when its key is revoked, and when the service stops', async (t) => {
  const service = await startService(t);
  const lead = await connect(t, service, 'lead');
  const agent = await connect(t, service, 'support-agent');
  await service.reload(company({ people: { lead: { key: 'another-key-0123456789abcdef' } } }));
  assert.equal(await lead.closed, 1008);

  const { request } = await agent.send({ op: 'submit', request: payment() });
  const waiting = service.agent.get(`/v1/requests/${request.id}?wait=60`);
  await service.agent.view(request, 0.3);
  await service.stop();
  assert.equal(await agent.closed, 1001);
  assert.equal((await waiting).status, 503);
});

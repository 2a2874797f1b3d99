// The core flow: submit, notify, decide and redeem.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { calculateJwkThumbprint, createLocalJWKSet, jwtVerify } from 'jose';
import { example, examplePath, launch, until } from './lib/process.mjs';
import { company, keyOf, payment, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';
import { connect } from './lib/socket.mjs';

const sha256 = (...parts) =>
  `sha256:${createHash('sha256')
    .update(Buffer.concat(parts.map((part) => Buffer.from(part))))
    .digest('hex')}`;
const sorted = (object) => JSON.stringify(Object.fromEntries(Object.entries(object).sort()));

test('the example refund is submitted with curl, sent to a webhook, approved on the socket, and redeemed once', async (t) => {
  const sink = await startSink(t);
  const service = await startService(
    t,
    company({ channels: { feed: sink.channel }, via: ['feed'] }),
  );
  const refund = example('refund.json');
  const asking = launch('curl', [
    ...['-sS', '--noproxy', '*', '-H', `Authorization: Bearer ${keyOf('support-agent')}`],
    ...['--data-binary', `@${examplePath('refund.json')}`, `${service.url}/v1/requests?wait=60`],
  ]);

  const { type, data } = await sink.message(0);
  assert.equal(type, 'request.pending');
  assert.deepEqual(data.action, { ...refund.action, account: '[masked]' });
  const lead = await connect(t, service, 'lead');
  const decided = await lead.send({ op: 'decide', id: data.id, decision: 'approve', version: 1 });
  assert.equal(decided.request.status, 'approved');
  assert.equal(decided.request.token, undefined);

  const view = JSON.parse((await asking.done).stdout);
  assert.deepEqual(view.action, refund.action);
  assert.equal(view.action_hash, sha256(sorted(refund.action)));
  const keys = (await service.call('GET', '/.well-known/jwks.json')).body;
  const { payload, protectedHeader } = await jwtVerify(view.token, createLocalJWKSet(keys), {
    issuer: service.url,
  });
  assert.equal(protectedHeader.kid, await calculateJwkThumbprint(keys.keys[0]));
  assert.deepEqual(payload, {
    iss: service.url,
    sub: 'support-agent',
    jti: view.id,
    iat: payload.iat,
    exp: payload.iat + 1800,
    version: 1,
    action_hash: view.action_hash,
    approvers: ['lead'],
  });

  const larger = await service.agent.redeem({
    ...view,
    action: { ...view.action, amount: 18500000 },
  });
  assert.deepEqual([larger.status, larger.body.code], [409, 'action_mismatch']);
  const redeemed = await service.agent.redeem(view);
  assert.deepEqual([redeemed.status, redeemed.body.replayed], [200, false]);
  assert.equal((await service.agent.redeem(view)).body.code, 'already_redeemed');

  const report = { status: 'succeeded', result: { refund: 'rf_1' }, side_effects: ['mail sent'] };
  assert.equal(
    (await service.agent.post(`/v1/requests/${view.id}/execution`, report)).body.execution,
    'succeeded',
  );
  assert.deepEqual(service.entries('executed')[0].side_effects, ['mail sent']);

  const final = await sink.message(1);
  assert.equal(final.type, 'request.approved');
  assert.doesNotMatch(final.text, /token"|0000111122223333/);
  await until(() => service.entries('delivered').length === 2);
  assert.deepEqual(service.entries('delivered')[0].masked, ['action.account']);
});

test('an unanswered request escalates and expires across kill -9, and is never approved', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const config = company({ channels: { feed: sink.channel }, via: ['feed'] });
  const service = await startService(t, config, { clock: '2027-01-12T10:00Z' });
  const asked = await service.agent.ask(example('refund.json'));
  await until(() => service.entries('delivered').length);

  await service.stop('SIGKILL');
  await service.setClock('2027-01-12T10:20Z');
  await service.start();
  assert.equal((await sink.message(1)).data.group, 'finance');

  // The request asks to be escalated at its deadline, which extends it once.
  await service.setClock('2027-01-12T11:21Z');
  await sink.message(2);
  await until(() => service.entries('delivered').length === 3);
  await service.stop('SIGKILL');
  await service.setClock('2027-01-12T12:21Z');
  await service.start();

  assert.equal((await service.lead.decide(asked, 'approve')).status, 409);
  const view = await service.agent.view(asked);
  assert.deepEqual(
    [view.status, view.reason, view.token],
    ['expired', 'deadline_passed', undefined],
  );
  await sink.message(3);
  assert.deepEqual(
    sink.received.map(({ type, data }) => `${type} ${data.step}`),
    ['request.pending 1', 'request.pending 2', 'request.pending 2', 'request.expired 2'],
  );
});

test('of 50 concurrent decisions one wins, and the others are told who decided', async (t) => {
  const service = await startService(t);
  const asked = await service.agent.ask();
  const socket = await connect(t, service, 'manager');
  const answers = await Promise.all(
    Array.from({ length: 50 }, async (_, i) => {
      const decision = i % 3 ? 'approve' : 'reject';
      if (i % 2) return (await service.lead.decide(asked, decision)).body;
      const { request, error } = await socket.send({
        op: 'decide',
        id: asked.id,
        version: 1,
        decision,
      });
      return request ?? error;
    }),
  );
  const refusals = answers.filter(({ code }) => code === 'closed');
  assert.equal(refusals.length, 49);
  for (const { detail } of refusals)
    assert.match(detail, /(Approved|Rejected) by (Support lead|Finance manager)/);
  assert.equal(service.entries('closed').length, 1);
  assert.equal(service.entries('refused').length, 49);
});

test('of 50 concurrent redeems one succeeds, and the token stays spent after a crash', async (t) => {
  const service = await startService(t);
  const view = await service.agent.ask({ action: { type: 'read_order' } });
  const answers = await Promise.all(
    Array.from({ length: 50 }, (_, i) => service.agent.redeem(view, { execution_id: `e${i}` })),
  );
  const winners = answers.filter(({ status }) => status === 200);
  assert.equal(winners.length, 1);

  await service.crashAndRestart();
  assert.equal((await service.agent.redeem(view)).status, 409);
  const again = await service.agent.redeem(view, { execution_id: winners[0].body.execution_id });
  assert.deepEqual(again.body, { ...winners[0].body, replayed: true });
});

test('the store holds no usable secret, and its files are private', async (t) => {
  const service = await startService(t);
  const asked = await service.agent.ask(payment());
  await service.lead.decide(asked, 'approve', { comment: 'Được.' });
  const { token } = await service.agent.view(asked);

  const folder = join(service.folder, 'data');
  const master = readFileSync(join(folder, 'master.key'), 'utf8');
  for (const name of readdirSync(folder)) {
    assert.equal(statSync(join(folder, name)).mode & 0o077, 0, name);
    const bytes = readFileSync(join(folder, name));
    for (const secret of [token.split('.')[2], 'test-key-of', Buffer.from(master, 'hex')])
      assert(!bytes.includes(secret), name);
  }
});

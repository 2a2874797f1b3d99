// The HTTP API: who may do what, bad input, waiting and listing.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { connect } from 'node:net';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { example, until } from './lib/process.mjs';
import { keyOf, payment, startService } from './lib/service.mjs';

const AUTHORIZATION = `Authorization: Bearer ${keyOf('support-agent')}`;

async function sendRaw(service, request) {
  const socket = connect(service.port, '127.0.0.1');
  await once(socket, 'connect');
  socket.write(request.replaceAll('\n', '\r\n'));
  return socket;
}

test('only the requesting agent can redeem a token, and only if it is unaltered', async (t) => {
  const service = await startService(t);
  const allowed = await service.agent.ask({ action: { type: 'read_order' } });
  assert.equal((await service.lead.redeem(allowed)).status, 403);
  assert.equal((await service.as('other').redeem(allowed)).status, 403);
  assert.equal(
    (await service.agent.redeem({ ...allowed, token: `${allowed.token}A` })).body.code,
    'invalid_token',
  );
  assert.equal((await service.agent.redeem(allowed)).status, 200);
});

test('invalid input gets an error that names the field, and nothing is stored', async (t) => {
  const service = await startService(t);
  const nested = (depth) =>
    `{"action":{"type":"pay","deep":${'['.repeat(depth - 2)}${']'.repeat(depth - 2)}}}`;
  const cases = [
    ['', '{"action":{"type":"pay","to":"a","to":"b"}}', 400, 'action.to'],
    ['', Buffer.from('{"action":{"type":"pay","to":"\xff"}}', 'latin1'), 400, 'action.to'],
    ['', '', 400, undefined],
    ['', nested(65), 400, `action.deep${'.0'.repeat(62)}`],
    ['', payment({ confidance: 1 }), 422, 'confidance'],
    ['', payment({ expires_at: '2020-01-01T00:00:00Z' }), 422, 'expires_at'],
    ['', payment({ agent_id: 'other' }), 403, 'agent_id'],
    ['', payment({ reasoning: 'x'.repeat(2 * 1024 * 1024) }), 413, undefined],
    ['?wait=301', payment(), 422, 'wait'],
    ['?wiat=1', payment(), 422, 'wiat'],
    ['?%ff=1', payment(), 400, undefined],
  ];
  for (const [query, body, status, field] of cases) {
    const answer = await service.agent.post(`/v1/requests${query}`, body);
    assert.equal(answer.headers.get('content-type'), 'application/problem+json');
    assert.deepEqual(
      [answer.status, answer.body.status, answer.body.field],
      [status, status, field],
    );
    assert(answer.body.code && answer.body.detail && answer.body.title && answer.body.type);
  }
  assert.deepEqual(service.query('SELECT type FROM audit'), [{ type: 'configuration' }]);

  assert.equal((await service.agent.get('/v1/requests/nonsense')).status, 404);
  assert.equal((await service.agent.get('/v2')).status, 404);
  assert.equal((await service.agent.get('/v1/redeem')).headers.get('allow'), 'POST');
  assert.equal((await service.call('HEAD', '/healthz')).status, 200);

  // A request exactly at the limits works end to end.
  for (const body of [nested(64), payment({ reasoning: 'x'.repeat(2 * 1024 * 1024 - 200) })]) {
    const asked = await service.agent.ask(body);
    await service.lead.decide(asked, 'approve');
    assert.equal((await service.agent.redeem(await service.agent.view(asked))).status, 200);
  }
});

test('chunked and pipelined bodies work, and ambiguous framing is refused', async (t) => {
  const service = await startService(t);
  const body = JSON.stringify(payment());
  const head = `POST /v1/requests HTTP/1.1\nHost: x\n${AUTHORIZATION}\n`;
  const chunked = `Transfer-Encoding: chunked\n\n${body.length.toString(16)}\n${body}\n0\n\n`;
  const both = await text(
    await sendRaw(service, `${head}${chunked}${head}Connection: close\n${chunked}`),
  );
  assert.equal(both.match(/HTTP\/1.1 201/g).length, 2);

  assert.match(
    await text(await sendRaw(service, `${head}Content-Length: 5\n${chunked}`)),
    /^HTTP\/1.1 400/,
  );
  const announced = `${head}Content-Length: 9999999\nExpect: 100-continue\n\n`;
  assert.match(await text(await sendRaw(service, announced)), /^HTTP\/1.1 413/);
});

test('a request_id makes submits idempotent, including concurrent ones and across a crash', async (t) => {
  const service = await startService(t);
  const refund = example('refund.json');
  const answers = await Promise.all(
    Array.from({ length: 20 }, () => service.agent.post('/v1/requests', refund)),
  );
  assert.deepEqual(answers.map(({ status }) => status).sort(), [...Array(19).fill(200), 201]);
  assert.equal(new Set(answers.map(({ body }) => body.id)).size, 1);

  await service.crashAndRestart();
  const saved = `\uFEFF${JSON.stringify(refund, null, 2).replaceAll('\n', '\r\n')}`;
  assert.equal((await service.agent.post('/v1/requests', saved)).body.id, answers[0].body.id);
  const changed = await service.agent.post('/v1/requests', { ...refund, confidence: 1 });
  assert.deepEqual([changed.status, changed.body.field], [409, 'request_id']);
});

test('numbers and the checkpoint come back as they were sent', async (t) => {
  const service = await startService(t);
  const { text } = await service.agent.post(
    '/v1/requests',
    '{"action":{"type":"read_x","id":18446744073709551617},"checkpoint":{"z": 1.0, "a":"\\u00e9 x"}}',
  );
  assert(text.includes('"id":18446744073709551617'));
  assert(text.includes('"checkpoint":{"z":1.0,"a":"\\u00e9 x"}'));
});

test('a long poll ends on a decision or timeout, and is released when the client disconnects', async (t) => {
  const service = await startService(t);
  const asked = await service.agent.ask();
  assert.equal((await service.agent.view(asked, 0.4)).status, 'pending');

  const before = service.descriptors();
  const request = `GET /v1/requests/${asked.id}?wait=300 HTTP/1.1\nHost: x\n${AUTHORIZATION}\n\n`;
  const leavers = await Promise.all(Array.from({ length: 50 }, () => sendRaw(service, request)));
  await until(() => service.descriptors() >= before + 40);
  leavers.forEach((socket) => socket.destroy());
  await until(() => service.descriptors() <= before);

  // After a restart the request comes from the database, not the cache.
  await service.crashAndRestart();
  const waits = Array.from({ length: 20 }, () => service.agent.view(asked, 60));
  assert.equal((await service.as('other').view(asked, 60)).code, 'not_found');
  await service.lead.decide(asked, 'reject', { comment: 'Not this one.' });
  for (const view of await Promise.all(waits))
    assert.match(view.message, /Rejected by Support lead.*Not this one/);
});

test('lists are filtered, paged, and show only what the caller may see', async (t) => {
  const service = await startService(t);
  const ids = [];
  for (const minutes of [50, 10, 30, 20, 40])
    ids.push(
      (await service.agent.ask(payment({ expires_in: `${minutes}m`, request_id: minutes }))).id,
    );
  const denied = await service.as('other').ask({ action: { type: 'DROP' } });

  const list = async (name, query) => {
    const found = [];
    for (let after = ''; after !== undefined;) {
      const { body } = await service.as(name).get(`/v1/requests?limit=2&${query}${after}`);
      found.push(...body.requests.map(({ id }) => id));
      after = body.next ? `&after=${body.next}` : undefined;
    }
    return found;
  };
  assert.deepEqual(await list('support-agent', 'kind=authorize'), [...ids].reverse());
  assert.deepEqual(
    await list('lead', 'status=PENDING'),
    [1, 3, 2, 4, 0].map((i) => ids[i]),
  );
  assert.deepEqual(await list('support-agent', 'request_id=30'), [ids[2]]);
  assert.deepEqual(await list('auditor', 'type=drop'), [denied.id]);
  assert.deepEqual(await list('auditor', 'agent=other&status=rejected'), [denied.id]);
  assert.deepEqual(await list('other', 'agent=support-agent'), []);
  assert.deepEqual(await list('outsider', 'status=pending'), []);
  assert.equal((await service.lead.get('/v1/requests?status=open')).body.field, 'status');
  assert.equal((await service.lead.get('/v1/requests?after=7')).body.field, 'after');
});

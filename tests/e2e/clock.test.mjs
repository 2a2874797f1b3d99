// Changing the system clock must not approve requests, revive expired credentials or erase data.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { until } from './lib/process.mjs';
import { company, payment, startService } from './lib/service.mjs';
import { answerWith, startSink } from './lib/sink.mjs';
import { loginLink, signedIn, visitor } from './lib/web.mjs';

const at = (time) => `2027-01-12T${time}:00Z`;
const approveOnExpiry = (sink, expires_in) =>
  company({
    channels: { feed: sink.channel },
    ladders: { default: { steps: [{ group: 'leads', via: ['feed'] }] } },
    actions: { pay: { risk: 'low', on_expiry: 'approve', expires_in } },
  });

test('setting the clock ahead does not trigger approve-on-expiry', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const service = await startService(t, approveOnExpiry(sink, '1h'), { clock: at('10:00') });
  const asked = await service.agent.ask();
  await until(() => service.entries('delivered').length);
  await service.setClock(at('12:00'));
  assert.equal((await service.agent.view(asked, 20)).status, 'expired');
});

test('approve-on-expiry does not apply if the card was delivered late', async (t) => {
  const sink = await startSink(t, { answer: answerWith(503, { 'retry-after': '2' }) });
  const service = await startService(t, approveOnExpiry(sink, '4s'));
  const asked = await service.agent.ask();
  await sink.message(0);
  sink.answer = answerWith(200);
  assert.equal((await service.agent.view(asked, 20)).status, 'expired');
  assert(service.entries('delivered').some(({ purpose }) => purpose === 'card'));
});

for (const when of ['running', 'stopped'])
  test(`setting the clock back while the service is ${when} revives no token, link or session`, async (t) => {
    const service = await startService(t, company(), { clock: at('10:00') });
    const permit = await service.agent.ask({ action: { type: 'read_it' } });
    const [link, lead] = [await loginLink(service, 'lead'), await signedIn(service, 'lead')];
    await service.setClock('2027-03-12T10:00:00Z');
    assert.equal((await service.agent.redeem(permit)).body.code, 'token_expired');

    if (when === 'stopped') await service.stop();
    await service.setClock(at('10:01'));
    if (when === 'stopped') await service.start();
    assert.equal((await service.agent.redeem(permit)).body.code, 'token_expired');
    assert.equal((await service.agent.view(permit)).permission, 'expired');
    assert.notEqual((await visitor(service).post(link)).status, 303);
    assert.match((await lead.get('/')).text, /Sign in/);

    const fresh = await service.agent.ask({ action: { type: 'read_more' } });
    assert.equal((await service.agent.redeem(fresh)).status, 200);
    assert.match((await (await signedIn(service, 'lead')).get('/')).text, /Support lead/);
  });

test('a brief clock jump into the future erases nothing, and retention resumes afterwards', async (t) => {
  const service = await startService(t, company({ retention: '4s' }), { clock: at('10:00') });
  const denied = await service.agent.ask({ action: { type: 'drop' } });
  const offset = service.offset;
  await service.setClock('2037-01-12T10:00:00Z');
  await service.agent.ask({ action: { type: 'read_it' } });
  // Retention runs once a second, in the same maintenance pass as the timers.
  const brief = await service.agent.ask(payment({ expires_in: 1 }));
  assert.equal((await service.agent.view(brief, 20)).status, 'expired');
  await service.setClock(Date.now() + offset);
  await until(() => service.entries('erased').length);
  const { created_at, erased_at } = await service.agent.view(denied);
  assert(Date.parse(erased_at) - Date.parse(created_at) >= 3000 && erased_at < '2028');
});

test('ask and wait do not exit 0 for an expired permission', async (t) => {
  const service = await startService(t, company(), { clock: at('10:00') });
  const ask = (id) => service.command(['ask', '--type', 'read_it', '--request-id', id, '--json']);
  const [unused, spent] = [
    JSON.parse((await ask('a')).stdout),
    JSON.parse((await ask('b')).stdout),
  ];
  assert.equal(unused.permission, 'valid');
  await service.agent.redeem(spent);
  await service.setClock(at('10:31'));

  for (const { code, stdout } of [
    await ask('a'),
    await service.command(['wait', unused.id, '--json']),
  ]) {
    assert.equal(code, 3);
    assert.match(JSON.parse(stdout).message, /has expired unused/);
  }
  assert.equal((await service.agent.view(spent)).permission, 'redeemed');
});

test('a person can resume a session whose hand-off expired', async (t) => {
  const config = company({ agents: { 'support-agent': { session: { max_steps: 1 } } } });
  const service = await startService(t, config, { clock: at('10:00') });
  const read = () => service.agent.ask({ action: { type: 'read_it' } });
  await read();
  const handoff = { id: (await read()).handoff_id, version: 1 };
  await service.setClock(at('13:00'));
  assert.equal((await service.agent.view(handoff, 20)).status, 'expired');
  assert.equal((await read()).reason, 'session_ended');

  const lead = await signedIn(service, 'lead');
  assert.match((await lead.get(`/requests/${handoff.id}`)).text, /value="resume"/);
  await lead.post(`/requests/${handoff.id}`, { decision: 'resume', version: 1 });
  assert.equal((await read()).status, 'approved');
});

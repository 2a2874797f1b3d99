// The shop example: its timeline in `explain` and in the running service, and its other requests.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { example, examplePath, okayd, until } from './lib/process.mjs';
import { keyOf, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';

const SHOP = examplePath('shop.yaml');

// Submitted, deadline, when each of the three steps is messaged, and when it expires. Local time.
const TIMELINE = [
  ['01-12 10:00', null, '01-12 10:00', '01-12 10:15', '01-12 11:15', '01-12 15:15'],
  ['01-12 10:00', '01-12 10:30', '01-12 10:00', '01-12 10:10', '01-12 10:20', '01-12 10:30'],
  ['01-12 10:00', '01-12 10:09', '01-12 10:00', '01-12 10:05', null, '01-12 10:09'],
  ['01-15 17:55', null, '01-15 17:55', '01-18 09:10', '01-18 10:10', '01-18 14:10'],
  ['01-15 17:55', '01-15 19:55', '01-15 17:55', null, '01-15 18:35', '01-15 19:55'],
  ['01-16 10:00', null, '01-18 09:00', '01-18 09:15', '01-18 10:15', '01-18 14:15'],
  ['01-16 10:00', '01-16 12:00', null, null, '01-16 10:00', '01-16 12:00'],
  ['01-16 10:00', '01-18 17:00', '01-18 09:00', '01-18 09:15', '01-18 10:15', '01-18 17:00'],
  ['02-06 10:00', null, '02-10 09:00', '02-10 09:15', '02-10 10:15', '02-10 14:15'],
];
const GROUPS = ['leads', 'finance', 'on-call'];

const rfc3339 = (local) => local && `2027-${local.replace(' ', 'T')}:00+07:00`;
const toLocal = (time) =>
  new Date(+new Date(time) + 7 * 3_600_000).toISOString().slice(5, 16).replace('T', ' ');
const refund = (deadline) => ({
  ...example('refund.json'),
  default_on_expiry: null,
  expires_at: rfc3339(deadline),
});
const explain = (request, ...args) =>
  okayd(['explain', '-', '-c', SHOP, ...args], { input: JSON.stringify(request) });

/**
 * Runs config/shop.yaml with a loopback webhook for each channel, no queue, and a key for each
 * person.
 */
function startWebhookShop(t, sink, clock) {
  const channels = ['slack', 'email', 'sms', 'ops-feed'].map(
    (name) => `  ${name}: ${JSON.stringify(sink.channel)}\n`,
  );
  const yaml = readFileSync(SHOP, 'utf8')
    .replace(/^channels:\n( .*\n)+/m, `channels:\n${channels.join('')}`)
    .replace(/^ {4}(queue|callback): .*\n/gm, '')
    .replace(
      /^( {2}(finance|engineer): \{)name:/gm,
      (_, start, id) => `${start}key: ${keyOf(id)}, name:`,
    );
  const env = {
    SUPPORT_AGENT_KEY: keyOf('support-agent'),
    CODING_AGENT_KEY: keyOf('coding-agent'),
    LEAD_A_KEY: keyOf('lead'),
  };
  return startService(t, yaml, { clock, env });
}

for (const [submitted, deadline, ...times] of TIMELINE) {
  const expected = [
    ...GROUPS.map((group, i) => times[i] && `${times[i]} ${group}`),
    `${times[3]} expired`,
  ].filter(Boolean);

  test(`submitted ${submitted} with deadline ${deadline}, explain and the service both keep the timeline`, async (t) => {
    const { stdout } = await explain(refund(deadline), '--at', rfc3339(submitted), '--json');
    const { timeline, expires_at: expiresAt } = JSON.parse(stdout);
    const explained = timeline
      .filter(({ event }) => ['notified', 'expired'].includes(event))
      .map(({ at, event, group }) => `${toLocal(at)} ${event === 'notified' ? group : event}`);
    assert.deepEqual(explained, expected);
    assert.equal(toLocal(expiresAt), times[3]);

    const sink = await startSink(t, { anyTime: true });
    const service = await startWebhookShop(t, sink, rfc3339(submitted));
    const asked = await service.agent.ask(refund(deadline));
    assert.equal(toLocal(asked.expires_at), times[3]);
    // Once all due messages are sent, advance the clock to the service's next timer.
    for (let timer; ;) {
      await until(() => service.query('SELECT * FROM outbox').length === 0);
      [{ wake_at: timer }] = service.query('SELECT wake_at FROM requests');
      if (!timer) break;
      await service.setClock(timer);
      await until(() => service.query('SELECT wake_at FROM requests')[0].wake_at !== timer);
    }
    const firsts = new Map();
    for (const { sentAt, data } of sink.received) {
      const what = data.status === 'pending' ? data.group : data.status;
      if (!firsts.has(what)) firsts.set(what, `${toLocal(sentAt)} ${what}`);
    }
    assert.deepEqual([...firsts.values()], expected);
  });
}

test('a request queued over an outage is messaged once, and its step gets the whole wait', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const service = await startWebhookShop(t, sink, rfc3339('01-16 10:00'));
  const asked = await service.agent.ask(refund(null));
  assert.deepEqual([asked.reason, toLocal(asked.queued_until)], ['queued', '01-18 09:00']);
  await service.stop('SIGKILL');
  await service.setClock(rfc3339('01-18 09:05'));
  await service.start();
  assert.equal(toLocal((await sink.message(0)).data.expires_at), '01-18 14:20');
  const later = await service.agent.ask({
    ...refund(null),
    request_id: 'later',
    action: { ...asked.action, target: 'another' },
  });
  await until(() => !service.query('SELECT 1 FROM outbox').length);
  assert.deepEqual(
    sink.received.map(({ data }) => data.id),
    [asked.id, later.id],
  );
});

test('the clarify and takeover examples end without a permission', async (t) => {
  const service = await startWebhookShop(
    t,
    await startSink(t, { anyTime: true }),
    rfc3339('01-12 10:00'),
  );
  const question = await service.agent.ask(example('clarify.json'));
  await service.lead.decide(question, 'answer', { answer: question.choices[2] });
  const answered = await service.agent.view(question);
  assert.deepEqual(
    [answered.status, answered.decision.answer, answered.checkpoint.ticket],
    ['answered', 'customer-3377 (上海)', 881],
  );

  const stuck = await service.agent.ask(example('takeover.json'));
  assert.equal((await service.lead.decide(stuck, 'approve')).body.code, 'not_offered');
  await service.lead.decide(stuck, 'resume');
  const resumed = await service.agent.view(stuck);
  assert.deepEqual(
    [resumed.status, resumed.token, answered.token],
    ['resumed', undefined, undefined],
  );
});

test('an agent that takes too many steps is handed to the engineers, and resumed', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const service = await startWebhookShop(t, sink, rfc3339('01-12 10:00'));
  const read = (n) => service.agent.ask({ session_id: 's', action: { type: 'READ_ORDER', n } });
  for (let n = 1; n <= 20; n++) assert.equal((await read(n)).status, 'approved');
  const paused = await read(21);
  assert.equal(paused.reason, 'session_paused');

  const { data } = await sink.message(0);
  assert.deepEqual([data.id, data.group, data.handoff.steps], [paused.handoff_id, 'engineers', 20]);
  await service.crashAndRestart();
  assert.equal((await read(21)).handoff_id, data.id);
  await service.as('engineer').decide(data, 'resume');
  assert.equal((await read(21)).status, 'approved');
});

test('notify approves at once and tells the first step', async (t) => {
  const sink = await startSink(t, { anyTime: true });
  const service = await startWebhookShop(t, sink, rfc3339('01-12 08:00'));
  const view = await service.agent.ask({ action: { type: 'UPDATE_TICKET' } });
  assert.equal((await service.agent.redeem(view)).status, 200);
  await service.setClock(rfc3339('01-12 09:01'));
  const { type, sentAt } = await sink.message(0);
  assert.deepEqual([type, toLocal(sentAt)], ['request.approved', '01-12 09:01']);
});

test('explain gives the reason for a decision, and --expect tests a policy', async () => {
  const large = { ...refund(null), action: { ...refund(null).action, amount: 6e6 } };
  const { code, stdout } = await explain(large, '--at', '2027-01-12 10:00', '--expect', 'ASK');
  assert.equal(code, 0);
  assert.match(stdout, /^Route: ask. It falls under "large refund"/);
  assert.match(stdout, /no +foreign currency +action.currency is "VND"; the test is not "VND"/);
  assert.match(
    stdout,
    /Tue 12 Jan 2027 10:00 \+07 +notified +step 1, finance: Finance manager, by slack and email/,
  );

  assert.equal((await explain(large, '--expect', 'allow')).code, 1);
  assert.equal((await explain(large, '--expect', 'alow')).code, 2);
  assert.match((await explain(example('clarify.json'))).stderr, /--agent/);
  assert.equal(
    (await explain(example('clarify.json'), '--agent', 'support-agent', '--expect', 'ask')).code,
    0,
  );
});

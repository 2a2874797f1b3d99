// Reloads, with requests pending.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { local, refund, startShop } from './lib/shop.mjs';
import { until } from './lib/process.mjs';
import { company, payment, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';

test('a bad file leaves the old configuration running', async (t) => {
  const service = await startService(t);
  const asked = await service.agent.ask();
  const unsafe = company({ actions: { pay: { rules: [{ then: 'allow' }] } } });
  assert.match(await service.reload(unsafe), /Not reloaded.*okayd.yaml:\d+.*high-risk/);
  assert.match(await service.reload(company({ data_dir: 'other' })), /needs a restart/);
  assert.equal((await service.agent.ask()).status, 'pending');
  assert.equal((await service.lead.decide(asked, 'approve')).status, 200);
  service.configure(company());
});

test('membership changes apply immediately, resend nothing, and are checked again on redeem', async (t) => {
  const sink = await startSink(t);
  const settings = { channels: { feed: sink.channel }, via: ['feed'] };
  const service = await startService(t, company(settings));
  const [pending, byLead, bySecond] = [
    await service.agent.ask(),
    await service.agent.ask(),
    await service.agent.ask(),
  ];
  await sink.message(2);
  await service.lead.decide(byLead, 'approve');
  await service.as('second').decide(bySecond, 'approve');
  await sink.message(4);
  const redeem = async (request) =>
    (await service.agent.redeem(await service.agent.view(request))).body.code;

  const groups = { leads: { people: ['second', 'outsider'] }, finance: { people: ['manager'] } };
  assert.match(
    await service.reload(company({ ...settings, groups, actions: { pay: { approvals: 2 } } })),
    /Reloaded/,
  );
  for (const request of [byLead, bySecond]) {
    assert.equal((await service.agent.view(request)).permission, 'revoked');
    assert.equal((await service.command(['wait', request.id])).code, 1);
  }
  assert.equal(await redeem(byLead), 'approver_not_entitled');
  assert.equal(await redeem(bySecond), 'policy_changed');
  assert.equal((await service.lead.decide(pending, 'reject')).status, 403);
  assert.equal((await service.as('outsider').decide(pending, 'reject')).status, 200);
  assert.equal((await sink.message(5)).type, 'request.rejected');
  assert.equal(service.entries('configuration').length, 2);
});

test('a renamed group keeps its pending requests, however many, and the log counts them', async (t) => {
  const service = await startService(t);
  const asked = await Promise.all(Array.from({ length: 300 }, () => service.agent.ask()));
  await service.reload(
    company({
      groups: { renamed: { people: ['lead'] } },
      ladders: { default: { steps: [{ group: 'renamed' }] } },
      actions: { pay: { risk: 'low', rules: [{ then: 'allow' }] } },
    }),
  );
  await until(() => /Reviewed 300 pending.* 300 routed again.* 0 rejected/.test(service.log));
  for (const request of asked) {
    const { status, route, group } = await service.agent.view(request);
    assert.deepEqual([status, route, group], ['pending', 'ask', 'renamed']);
  }
  await service.lead.decide(asked[0], 'approve');
  assert.equal((await service.agent.redeem(await service.agent.view(asked[0]))).status, 200);
});

test('a pending request of any kind is rejected once its type is denied', async (t) => {
  const service = await startService(t);
  const review = await service.agent.ask(payment({ kind: 'review' }));
  await service.reload(company({ actions: { pay: { rules: [{ then: 'deny' }] } } }));
  assert.equal((await service.lead.decide(review, 'accept')).status, 409);
  assert.equal((await service.agent.view(review)).reason, 'denied_by_policy');
});

const SHOP = {
  template: new URL('../fixtures/schema-1/okayd.yaml', import.meta.url),
  clock: local(12, '10:00'),
};

test('a person who becomes an approver gets the card once', async (t) => {
  const { service, yaml, next, settled } = await startShop(t, SHOP);
  await service.agent.ask(refund({ type: 'by_mail' }));
  await next.mail();
  const changed = yaml
    .replace('people:\n', 'people:\n  new: {email: new@shop.example}\n')
    .replace('{people: [finance]}', '{people: [finance, new]}');
  await service.reload(changed);
  assert.match(JSON.stringify(await next.mail()), /new@shop/);
  await settled();
  await service.reload(`${changed}  another: {}\n`);
  await until(() => service.log.match(/Reviewed 1 /g).length === 2);
  await settled();
});

test('a mask added by a reload applies permanently to existing requests', async (t) => {
  const service = await startService(t, company({ actions: { pay: {}, other: {} } }));
  const [byRule, byAction] = [
    await service.agent.ask({ action: { type: 'pay', amount: 5, iban: 'DE1' } }),
    await service.agent.ask({ action: { type: 'other', iban: 'DE1' } }),
  ];
  await service.lead.decide(byAction, 'reject');
  const mask = { 'action.iban': ['finance'] };
  const rules = [{ when: { 'action.amount': { gt: 1 } }, then: 'ask', mask }];
  for (const actions of [{ pay: { rules }, other: { mask } }, {}]) {
    await service.reload(company({ actions }));
    await service.crashAndRestart();
    for (const request of [byRule, byAction]) {
      assert.equal((await service.as('auditor').view(request)).action.iban, '[masked]');
      assert.equal((await service.as('manager').view(request)).action.iban, 'DE1');
    }
  }
});

test('a refused reload changes no template, and shows in the command, health and metrics', async (t) => {
  const { service, yaml, next } = await startShop(t, SHOP);
  const reload = () => service.runLocal('reload');
  const health = async () => (await service.call('GET', '/healthz')).body;
  const metric = async () =>
    (await service.lead.get('/metrics')).text.match(
      /^okayd_config_last_reload_successful (\d)/m,
    )[1];
  const audited = yaml.replace('name: Support lead A,', 'name: Support lead A, roles: [auditor],');
  service.configure(audited);
  assert.deepEqual(await reload(), { code: 0, stdout: 'Reloaded.\n', stderr: '' });

  mkdirSync(join(service.folder, 'own'));
  writeFileSync(join(service.folder, 'own/sms.txt'), 'NEW {{action}} DENY {{code}}');
  for (const [fault, error] of [
    ['data_dir: other', /needs a restart/],
    ['acton: [', /okayd.yaml:\d+/],
  ]) {
    service.configure(`${audited}templates: own\n${fault}\n`);
    const { code, stderr } = await reload();
    assert.equal(code, 1);
    assert.match(stderr, error);
  }
  assert.deepEqual(
    [(await health()).status, (await health()).reload, await metric()],
    ['degraded', 'failed', '0'],
  );
  await service.agent.ask(refund({ type: 'by_phone' }));
  assert.doesNotMatch((await next.text()).body, /NEW/);

  service.configure(audited);
  assert.equal((await reload()).code, 0);
  assert.deepEqual([(await health()).status, await metric()], ['ok', '1']);
  await service.stop();
  assert.match((await reload()).stderr, /No service is running/);
});

test("a renamed group's members keep their approvals, history and masked values", async (t) => {
  const service = await startService(t);
  const asked = await service.agent.ask({ action: { type: 'REFUND_TRANSACTION', account: 'A1' } });
  await service.lead.decide(asked, 'approve');
  for (const suffix of ['2', '3'])
    await service.reload(
      JSON.parse(JSON.stringify(company()).replace(/"(leads|finance)"/g, `"$1${suffix}"`)),
    );
  assert.equal((await service.lead.get('/v1/requests')).body.requests.length, 1);
  assert.equal((await service.as('manager').view(asked)).action.account, 'A1');
  assert.equal((await service.lead.view(asked)).action.account, '[masked]');
  assert.equal((await service.agent.redeem(await service.agent.view(asked))).status, 200);
});

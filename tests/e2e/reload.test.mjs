// SIGHUP, with requests pending.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { company, startService } from './lib/service.mjs';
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

test('membership changes at once, nothing is sent again, and redeem looks again', async (t) => {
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
  assert.equal(await redeem(byLead), 'approver_not_entitled');
  assert.equal(await redeem(bySecond), 'policy_changed');
  assert.equal((await service.lead.decide(pending, 'reject')).status, 403);
  assert.equal((await service.as('outsider').decide(pending, 'reject')).status, 200);
  assert.equal((await sink.message(5)).type, 'request.rejected');
  assert.equal(service.entries('configuration').length, 2);
});

test('requests that nobody is left to decide are rejected, however many', async (t) => {
  const service = await startService(t);
  const asked = await Promise.all(Array.from({ length: 300 }, () => service.agent.ask()));
  await service.reload(
    company({
      groups: { new: { people: ['lead'] } },
      ladders: { default: { steps: [{ group: 'new' }] } },
      actions: {},
    }),
  );
  for (const request of asked)
    assert.equal((await service.agent.view(request, 20)).reason, 'nobody_available');
});

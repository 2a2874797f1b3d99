// What a person may change, through the command and the API. Forms share the same validator.
import assert from 'node:assert/strict';
import { test } from 'node:test';
import { company, startService } from './lib/service.mjs';

const request = (input) => ({ action: { type: 'pay', input } });

test('--set keeps the type of the value, and reads numbers as people type them', async (t) => {
  const service = await startService(t);
  const original = { amount: 200, zip: '01234', urgent: false };
  for (const [assignment, result] of [
    ['amount=abc', /must be a number/],
    ['amount=1.500', /can mean 1500 or 1.5/],
    ['amount=-50', /sign/],
    ['ammount=90', /Did you mean "amount"/],
    ['urgent=maybe', /true or false/],
    ['amount=1,50', { amount: 1.5 }],
    ['amount=1,250,000', { amount: 1250000 }],
    ['zip=90210', { zip: '90210' }],
    ['urgent=TRUE', { urgent: true }],
  ]) {
    const asked = await service.agent.ask(request(original));
    const { code, stderr } = await service.command([
      'decide',
      asked.id,
      'modify',
      '--set',
      `input.${assignment}`,
    ]);
    const isRefused = result instanceof RegExp;
    assert.equal(code, isRefused ? 1 : 0, assignment);
    if (isRefused) assert.match(stderr, result);
    assert.deepEqual((await service.agent.view(asked)).action.input, {
      ...original,
      ...(!isRefused && result),
    });
  }
});

test('editable accepts globs and bounds', async (t) => {
  const editable = ['action.input.*', { 'action.input.amount': { min: 1, only: 'lower' } }];
  const service = await startService(t, company({ actions: { pay: { editable } } }));
  const asked = await service.agent.ask(request({ amount: 200, note: 'a' }));
  const modify = (changes) => service.lead.decide(asked, 'modify', { changes });
  for (const amount of [999999, 0, '150'])
    assert.equal((await modify({ 'action.input.amount': amount })).body.code, 'edit_refused');
  assert.equal(
    (await modify({ 'action.input.amount': 150, 'action.input.note': 'b' })).body.status,
    'modified',
  );
});

test("every approver's comment reaches the agent", async (t) => {
  const service = await startService(t, company({ actions: { pay: { approvals: 2 } } }));
  const asked = await service.agent.ask();
  await service.lead.decide(asked, 'approve', { comment: 'Use the second account.' });
  await service.as('second').decide(asked, 'approve', { comment: 'Not before noon.' });
  const { message, decision } = await service.agent.view(asked);
  assert.match(message, /by Support lead: .Use the second account[^]*by second: .Not before noon/);
  assert.deepEqual(
    decision.comments.map(({ by }) => by),
    ['lead', 'second'],
  );
});

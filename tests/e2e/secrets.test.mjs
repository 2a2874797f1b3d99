// Masked values must not leak through digests or through files on disk.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { until } from './lib/process.mjs';
import { company, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';
import { connect } from './lib/socket.mjs';
import { signedIn } from './lib/web.mjs';

const actions = { pay: { mask: { 'action.pin': ['finance'] } } };

test('nobody gets a digest of something that is masked from them', async (t) => {
  const sink = await startSink(t);
  const service = await startService(
    t,
    company({ actions, channels: { feed: sink.channel }, via: ['feed'] }),
  );
  const socket = await connect(t, service, 'lead');
  await socket.send({ op: 'subscribe' });
  const asked = await service.agent.ask({ action: { type: 'pay', amount: 9, pin: '4821' } });
  const decided = await service.lead.decide(asked, 'modify', { changes: { 'action.amount': 8 } });
  const permit = await service.agent.view(asked);
  await service.agent.redeem({ ...permit, action: { ...permit.action, amount: 7 } });
  await service.agent.redeem(permit);
  await until(() => sink.received.some(({ type }) => type === 'request.modified'));

  const auditor = service.as('auditor');
  const shown = [
    decided.text,
    JSON.stringify([sink.received, socket.events]),
    (await (await signedIn(service, 'auditor')).get(`/requests/${asked.id}`)).text,
  ];
  for (const path of [
    'requests',
    `requests/${asked.id}`,
    'audit',
    'audit?format=csv',
    'audit?format=jsonl',
    'audit/export',
  ])
    shown.push((await auditor.get(`/v1/${path}`)).text);
  for (const words of [[asked.id], [asked.id, '--json'], ['export']])
    shown.push((await service.runLocal('audit', ...words)).stdout);

  const bodyHashes = [...service.entries('submitted')].map(({ body_hash }) => body_hash);
  const attempted = createHash('sha256')
    .update('{"amount":7,"pin":"4821","type":"pay"}')
    .digest('hex');
  for (const digest of [asked.action_hash, permit.action_hash, attempted, ...bodyHashes, '"4821"'])
    shown.forEach((text, i) =>
      assert(text && !text.includes(digest.slice(-40)), `${i}: ${digest}`),
    );
  assert.equal((await service.as('manager').view(asked)).action_hash, permit.action_hash);
});

test('secrets are encrypted in the database, its write-ahead log and its backups', async (t) => {
  const service = await startService(t, company({ actions }));
  const asked = await service.agent.ask({
    action: { type: 'pay', pin: 'SECRET-1', auth: { password: 'SECRET-2' } },
    checkpoint: 'SECRET-3',
  });
  await service.as('manager').decide(asked, 'modify', { changes: { 'action.pin': 'SECRET-4' } });
  await service.crashAndRestart();
  const permit = await service.agent.view(asked);
  assert.deepEqual([permit.action.pin, permit.checkpoint], ['SECRET-4', 'SECRET-3']);
  await service.agent.redeem(permit);
  await service.agent.post(`/v1/requests/${asked.id}/execution`, {
    status: 'succeeded',
    result: { token: 'SECRET-5' },
  });
  const backup = join(service.folder, 'backup.db');
  assert.equal((await service.runLocal('backup', backup)).code, 0);
  assert.doesNotMatch(service.storedText() + readFileSync(backup, 'latin1'), /SECRET-/);
});

// Acknowledged means on disk.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { okayd, until } from './lib/process.mjs';
import { company, freePort, payment, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';

test('under load and kill -9, nothing acknowledged is lost and every outcome is sent', async (t) => {
  const callback = await startSink(t);
  const service = await startService(
    t,
    company({ agents: { 'support-agent': { callback: callback.endpoint } } }),
  );
  const asked = new Set();
  const approved = new Set();
  const work = async () => {
    for (;;) {
      const request = await service.agent.ask();
      asked.add(request.id);
      assert.equal((await service.lead.decide(request, 'approve')).status, 200);
      approved.add(request.id);
    }
  };
  for (let round = 1; round <= 5; round++) {
    const workers = Promise.allSettled(Array.from({ length: 16 }, work));
    await until(() => approved.size > round * 100);
    await service.stop('SIGKILL');
    for (const { reason } of await workers)
      assert(!(reason instanceof assert.AssertionError), reason);
    await service.start();
  }

  for (const id of asked)
    assert.match(
      (await service.agent.view({ id })).status,
      approved.has(id) ? /^approved$/ : /^(pending|approved)$/,
    );
  await until(() => {
    const told = new Set(callback.received.map(({ data }) => data.id));
    return [...approved].every((id) => told.has(id));
  });
});

test('when the store cannot commit the answer is 503, nothing changes, and it recovers', async (t) => {
  const service = await startService(t, company(), { database: null });
  const asked = await service.agent.ask();
  const allowed = await service.agent.ask({ action: { type: 'read_order' } });
  const limitFileSize = (size) =>
    execFileSync('prlimit', [`--pid=${service.run.child.pid}`, `--fsize=${size}:`]);

  limitFileSize(1);
  const answers = [
    await service.agent.post('/v1/requests', payment()),
    await service.lead.decide(asked, 'approve'),
    await service.agent.redeem(allowed),
  ];
  for (const { status, body } of answers)
    assert.deepEqual([status, body.code], [503, 'unavailable']);
  assert.equal((await service.call('GET', '/readyz')).status, 503);
  assert.equal((await service.agent.view(asked)).status, 'pending');

  limitFileSize('unlimited');
  assert.equal((await service.agent.redeem(allowed)).status, 200);
  assert.equal((await service.call('GET', '/readyz')).status, 200);
  await service.crashAndRestart();
  assert.deepEqual(
    (await service.agent.get('/v1/requests')).body.requests.map(({ status }) => status),
    ['approved', 'pending'],
  );
});

test('a second service on the same data or port is refused', async (t) => {
  const service = await startService(t, company(), { database: null });
  const serve = () => okayd(['serve', '-c', service.configFile]);
  service.configure(company({ listen: `127.0.0.1:${await freePort()}` }));
  assert.match((await serve()).stderr, /Another okayd is already serving/);
  service.configure(company({ data_dir: 'elsewhere' }));
  assert.match((await serve()).stderr, /Cannot listen on 127.0.0.1.*in use/);
});

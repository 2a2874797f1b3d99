// Crashes, corruption and full disks: every acknowledged write must survive.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { loadConfig, startLoad } from './lib/load.mjs';
import {
  ROUNDS,
  afterTest,
  launch,
  okayd,
  scratchFolder,
  seededRandom,
  until,
} from './lib/process.mjs';
import { company, freePort, keyOf, payment, prepareService, startService } from './lib/service.mjs';
import { startSink } from './lib/sink.mjs';
import { connect } from './lib/socket.mjs';
import { signedIn } from './lib/web.mjs';

test('under mixed load and kill -9, nothing acknowledged is lost and every outcome is sent', async (t) => {
  const [callback, feed] = [await startSink(t), await startSink(t)];
  const service = await startService(t, loadConfig(callback, feed));
  const random = seededRandom();
  const load = startLoad([service], random);
  for (let round = 0; round < ROUNDS(10, 1000); round++) {
    await load.progress(1 + random() * 20);
    await sleep(random() * 10); // Varies where in a commit the kill lands.
    await service.crashAndRestart();
  }
  t.diagnostic(`${await load.check(callback)} requests`);
});

test('memory and descriptors stay flat', { skip: !process.env.OKAYD_TORTURE }, async (t) => {
  const [callback, feed] = [await startSink(t), await startSink(t)];
  const service = await startService(t, loadConfig(callback, feed));
  const load = startLoad([service], seededRandom());
  const lead = await signedIn(service, 'lead');
  const samples = [];
  for (let round = 0; round < 200; round++) {
    await load.progress(500);
    const socket = await connect(t, service, 'lead');
    await socket.send({ op: 'subscribe' });
    await Promise.all([
      lead.get('/'),
      lead.get('/report'),
      service.as('auditor').get('/metrics'),
      service.lead.get('/v1/audit?format=csv&limit=100'),
    ]);
    socket.ws.terminate();
    if (round % 20 === 0) await service.reload(loadConfig(callback, feed));
    // The connection pool keeps its peak number of connections to each sink.
    const kept = callback.connections + feed.connections;
    assert(kept <= 2 * 64);
    samples.push([service.memory(), service.descriptors() - kept]);
  }
  const most = (part, column) => Math.max(...part.map((sample) => sample[column]));
  const [early, late] = [samples.slice(40, 80), samples.slice(160)];
  t.diagnostic(
    `MiB ${most(early, 0)} then ${most(late, 0)}; descriptors ${most(early, 1)} then ${most(late, 1)}`,
  );
  assert(most(late, 0) < most(early, 0) + 5 && most(late, 1) < most(early, 1) + 20);
  t.diagnostic(`${await load.check(callback)} requests`);
});

test('a corrupt database causes errors but never an approval, and a backup restores it', async (t) => {
  const service = await startService(t, company(), { database: null });
  const asked = await Promise.all(Array.from({ length: 60 }, () => service.agent.ask()));
  const backup = join(service.folder, 'backup.db');
  await service.runLocal('backup', backup);
  await service.stop();
  const file = join(service.folder, 'data/okayd.db');
  const removeStore = () =>
    ['', '-wal', '-shm'].forEach((end) => rmSync(file + end, { force: true }));
  const sound = readFileSync(file);
  const random = seededRandom();
  const somewhere = () => Math.floor(random() * sound.length);
  let errors = 0;
  for (let round = 0; round < ROUNDS(12, 300); round++) {
    const bytes = Buffer.from(sound);
    const page = somewhere() & ~4095;
    if (round % 3 === 0) for (let i = 0; i < 50; i++) bytes[somewhere()] ^= 1 << (random() * 8);
    if (round % 3 === 1)
      bytes.fill(random() < 0.5 ? 0 : 0xa5, page, Math.min(page + 16_384, bytes.length));
    removeStore();
    writeFileSync(file, round % 3 === 2 ? bytes.subarray(0, page + 100) : bytes);
    assert.notEqual((await service.runLocal('audit', 'verify')).code, null);
    if (
      !(await service.start().then(
        () => true,
        () => false,
      ))
    ) {
      const { code, stderr } = await service.run.done;
      assert.equal(code, 2);
      assert.match(
        stderr,
        /^okayd: (The store failed|Cannot open|The database|.* is not the master secret)/m,
      );
      service.run = undefined;
      errors++;
      continue;
    }
    for (const { id } of asked) {
      // Skips OpenAPI validation: a flipped bit can corrupt a field that has no effect on the
      // decision.
      const response = await fetch(`${service.url}/v1/requests/${id}`, {
        headers: { authorization: `Bearer ${keyOf('support-agent')}` },
      });
      const [status, body] = [response.status, await response.json()];
      assert(
        status === 200
          ? body.status === 'pending' || body.status === 'expired' || body.status === 'rejected'
          : [404, 503].includes(status),
        JSON.stringify(body),
      );
      errors += status !== 200;
    }
    await service.stop();
  }
  assert(errors > 0);
  removeStore();
  assert.equal((await service.runLocal('restore', backup)).code, 0);
  await service.start();
  assert.equal((await service.lead.decide(asked[0], 'approve')).status, 200);
});

test('shutdown lets a send finish, and the log is JSON lines that include the request id', async (t) => {
  const sink = await startSink(t, {
    answer: (response) => until(() => service.log.includes('Stopping')).then(() => response.end()),
  });
  const service = await prepareService(
    t,
    company({ channels: { feed: sink.channel }, via: ['feed'] }),
  );
  await service.start('--verbose');
  const asked = await service.agent.ask(payment({ reasoning: 'PRIVATE' }));
  await sink.message(0);
  await service.stop();
  assert.equal(service.entries('delivered').length, 1);
  const lines = service.log
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  assert.match(lines.find(({ request }) => request === asked.id).message, /^request.pending/);
  assert.doesNotMatch(service.log, /PRIVATE/);
});

test('a failed commit returns 503 and changes nothing, and the service recovers', async (t) => {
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
  service.configure(company());
});

const canMount =
  spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', tmpdir()]).status === 0;

test(
  'on a full disk the service is not ready, but can still start, read and erase',
  { skip: !canMount && 'needs user namespaces' },
  async (t) => {
    const disk = scratchFolder(t);
    const script = `mount -t tmpfs -o size=24m none ${disk} && echo mounted && cat`;
    const mount = launch('unshare', ['-rm', 'sh', '-c', script], { input: null });
    afterTest(t, () => mount.child.stdin.end());
    await until(() => mount.stdout);
    const service = await prepareService(t, company({ data_dir: join(disk, 'data') }), {
      database: null,
      monotonic: true,
    });
    service.wrapper = ['nsenter', '--preserve-credentials', '-U', '-m', '-t', mount.child.pid];
    await service.start();
    const submit = (size) =>
      service.agent.post('/v1/requests', { action: { type: 'drop' }, reasoning: 'x'.repeat(size) });
    const first = (await submit(500_000)).body;
    const filler = `/proc/${mount.child.pid}/root${disk}/filler`;
    const fill = () =>
      assert.throws(() => appendFileSync(filler, Buffer.alloc(25 * 2 ** 20)), /ENOSPC/);
    fill();
    await until(async () => (await submit(20_000)).status === 503);

    for (const signal of [undefined, 'SIGKILL', 'SIGTERM']) {
      if (signal) {
        await service.stop(signal);
        fill();
        await service.start();
      }
      // After a restart, the service must notice the full disk without a client's write.
      await until(async () => (await service.call('GET', '/readyz')).status === 503);
      // The service retries the store every second. The first request wakes it for that retry, and
      // the submit is queued behind the retry.
      await service.advanceClock(1300);
      assert.equal((await service.call('GET', '/readyz')).status, 503);
      assert.equal((await submit(20_000)).status, 503);
      assert.equal((await service.call('GET', '/readyz')).status, 503);
      assert.equal((await service.agent.view(first)).status, 'rejected');
    }
    assert.doesNotMatch(service.log, /taking writes again/);
    const erased = await service.runLocal('erase', first.id);
    assert.equal(erased.code, 0, erased.stderr);

    rmSync(filler);
    await until(async () => (await service.call('GET', '/readyz')).status === 200);
    assert.equal((await submit(500_000)).status, 201);
  },
);

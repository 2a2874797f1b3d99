// Usage: node scale.mjs [PENDING]. Measures the approval cycle with many pending requests and with
// many waiting clients, and measures decisions while a weekend's queued requests are released.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import * as okayd from './adapters/okayd.mjs';
import { load, makeRequest, notificationFor, startSink } from './driver.mjs';
import { HOST, client } from './lib/http.mjs';
import { rateOf } from './lib/okayd.mjs';
import { median, percentile, timed } from './lib/stats.mjs';

const PENDING = Number(process.argv[2] ?? 1_000_000);
const [WAITERS, QUEUED, ROUNDS] = [10_000, 100_000, 5];

const folders = [];
const newFolder = () => folders[folders.push(mkdtempSync(join(tmpdir(), 'scale-bench-'))) - 1];
const sinkPort = (await startSink(okayd)).address().port;
const start = (dir, settings) => okayd.start({ dir, sinkPort, ...settings });
const report = (name, value) => console.log(`${name}: ${Number(value.toPrecision(3))}`);

async function submitAndAwaitNotification() {
  const request = { ...makeRequest(), lasts: '3d' };
  return (await Promise.all([okayd.submit(request), notificationFor(request.id)]))[0];
}

/** The median ratio of `service`'s rate to an empty service's, over short interleaved runs. */
async function rateRelativeToEmpty(service) {
  const empty = await start(newFolder());
  const rateOn = async (each) => okayd.use(each) && (await load(okayd, 64, 3, 1)).perSecond;
  const ratios = [];
  for (let round = 0; round < ROUNDS; round++)
    ratios.push((await rateOn(service)) / (await rateOn(empty)));
  await empty.crash();
  return median(ratios);
}

async function manyPending() {
  const dir = newFolder();
  const first = await start(dir);
  await rateOf(PENDING, submitAndAwaitNotification);
  report(`MiB with ${PENDING} pending`, first.rssMb());
  await first.crash();
  execFileSync('sync');
  const service = await start(dir);
  report(
    'From a kill -9 to the first new request, ms',
    service.startMs + (await timed(1, submitAndAwaitNotification)),
  );
  report("Cycles a second, as a share of an empty store's", await rateRelativeToEmpty(service));
  report('MiB afterwards', service.rssMb());
  await service.crash();
}

async function manyWaiting() {
  // One caller may hold only a share of the connections.
  const keys = ['a', 'b', 'c', 'd'].map((name) => `benchmark-key-of-waiter-${name}`);
  const agents = Object.fromEntries(keys.map((key, i) => [`waiter${i}`, { key }]));
  const service = await start(newFolder(), { agents });
  const waiters = keys.map((key) => client(service.port, { authorization: `Bearer ${key}` }));
  const ids = [];
  await rateOf(WAITERS, async (i) => {
    const action = { type: 'pay', ...makeRequest() };
    ids[i] = (await waiters[i % keys.length].post('/v1/requests', { action })).id;
  });
  const before = service.rssMb();
  const sockets = [];
  let answered = 0;
  await rateOf(WAITERS, async (i) => {
    const socket = connect(service.port, HOST).on('data', () => answered++);
    await once(socket, 'connect');
    socket.write(
      `GET /v1/requests/${ids[i]}?wait=300 HTTP/1.1\r\nHost: ${HOST}\r\nAuthorization: Bearer ${keys[i % keys.length]}\r\n\r\n`,
    );
    sockets.push(socket);
  });
  await sleep(2000);
  report(`MiB that ${WAITERS} waiting clients take`, service.rssMb() - before);
  report('Cycles a second, as a share of the rate with none', await rateRelativeToEmpty(service));
  if (answered) throw new Error(`${answered} clients were not kept waiting`);
  sockets.forEach((socket) => socket.destroy());
  await service.crash();
}

async function weekendQueueRelease() {
  const MINUTE = 60_000;
  const opening = Math.ceil(Date.now() / MINUTE + 0.6) * MINUTE;
  const clock = (time) => new Date(time).toISOString().slice(11, 16);
  const hours = { 'mon-sun': `${clock(opening)}-${clock(opening + 120 * MINUTE)}` };
  const service = await start(newFolder(), {
    calendars: { office: { zone: 'UTC', hours } },
    groups: {
      approvers: { people: ['approver'], calendar: 'office' },
      duty: { people: ['approver'] },
    },
    ladders: { duty: { steps: [{ group: 'duty', wait: '1h' }] } },
    actions: { urgent: { ladder: 'duty' } },
  });
  let unheard = QUEUED;
  await rateOf(QUEUED, async () => {
    const request = { ...makeRequest(), lasts: '3d' };
    notificationFor(request.id).then(() => unheard--);
    if (!(await okayd.submit(request)).queued_until) throw new Error('it opened too early');
  });
  await sleep(opening - Date.now());
  const decisions = [];
  for (; unheard; await sleep(5)) {
    const data = await okayd.submit({ ...makeRequest(), tool: 'urgent' });
    decisions.push(await timed(1, () => okayd.decide({ data }, 'approve')));
  }
  report(`Seconds to release ${QUEUED} queued requests`, (Date.now() - opening) / 1000);
  report(
    `99th percentile of ${decisions.length} decisions meanwhile, ms`,
    percentile(decisions, 0.99),
  );
  await service.crash();
}

try {
  await manyWaiting();
  await weekendQueueRelease();
  await manyPending();
} finally {
  await okayd.stop();
  for (const folder of folders) rmSync(folder, { recursive: true, force: true });
}
process.exit(0);

// Runs Redis on loopback, by default with an fsync on every write.
import { createClient } from '@redis/client';
import { afterTest, launch, scratchFolder, until } from './process.mjs';
import { freePort } from './service.mjs';

export async function startRedis(t, settings = ['--appendonly', 'yes', '--appendfsync', 'always']) {
  const [folder, port] = [scratchFolder(t), await freePort()];
  let run;
  let client;
  const redis = {
    url: `redis://127.0.0.1:${port}`,
    send: (...words) => client.sendCommand(words),
    async start() {
      run = launch('redis-server', [
        '--bind',
        '127.0.0.1',
        '--port',
        port,
        '--dir',
        folder,
        '--save',
        '',
        ...settings,
      ]);
      await until(() => run.stdout.includes('Ready to accept'));
      client = createClient({ url: redis.url, socket: { reconnectStrategy: false } }).on(
        'error',
        () => {},
      );
      await client.connect();
    },
    async kill() {
      await client.disconnect().catch(() => {});
      run.child.kill('SIGKILL');
      await run.done;
    },
    add: (request) => redis.send('XADD', 'in', '*', 'request', JSON.stringify(request)),
    results: async () =>
      (await redis.send('XRANGE', 'out', '-', '+')).map(([, [, text]]) => JSON.parse(text)),
    result: (wanted) => until(async () => (await redis.results()).find(wanted), wanted.toString()),
    unacknowledged: async () => (await redis.send('XPENDING', 'in', 'okayd'))[0],
  };
  await redis.start();
  afterTest(t, redis.kill);
  return redis;
}

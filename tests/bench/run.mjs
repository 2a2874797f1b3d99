// Usage: node run.mjs <adapter> [options]. Prints one JSON line; see README.md.
import { spawnSync } from 'node:child_process';
import { networkInterfaces } from 'node:os';
import { parseArgs } from 'node:util';
import { measure, modes } from './driver.mjs';

const defaults = {
  mode: 'speed',
  seconds: '10',
  warmup: '5',
  concurrency: '1,64,256',
  pending: '10000',
  timeout: '300',
};
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: Object.fromEntries(
    Object.entries(defaults).map(([name, value]) => [name, { type: 'string', default: value }]),
  ),
});
const [peer] = positionals;
if (!peer || !Object.hasOwn(modes, values.mode)) {
  const flags = Object.entries(defaults).map(([name, value]) => `[--${name} ${value}]`);
  console.error('usage: node run.mjs <adapter>', ...flags);
  process.exit(2);
}

// Restate looks for a newer release at start-up even with telemetry off, so every run
// moves into a network namespace that has nothing but loopback.
if (
  Object.values(networkInterfaces())
    .flat()
    .some(({ internal }) => !internal)
) {
  const flags = process.getuid() === 0 ? [] : ['--map-current-user', '--keep-caps'];
  const shell = ['sh', '-c', 'ip link set lo up && exec "$@"', 'sh', ...process.argv];
  const { status } = spawnSync('unshare', ['--net', ...flags, ...shell], { stdio: 'inherit' });
  process.exit(status ?? 1);
}

const report = await measure(await import(`./adapters/${peer}.mjs`), {
  mode: values.mode,
  seconds: Number(values.seconds),
  warmup: Number(values.warmup),
  concurrency: values.concurrency.split(',').map(Number),
  pending: Number(values.pending),
  timeout: Number(values.timeout),
});
const rounded = (_, value) => (typeof value === 'number' ? Number(value.toFixed(3)) : value);
console.log(JSON.stringify({ peer, mode: values.mode, ...report }, rounded));
process.exit(0);

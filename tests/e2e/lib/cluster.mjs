// Starts several nodes that share a private PostgreSQL server.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { shiftClock, startPostgres } from './postgres.mjs';
import { afterTest } from './process.mjs';
import { company, prepareService } from './service.mjs';

export async function privatePostgres(t) {
  const postgres = await startPostgres();
  afterTest(t, postgres.remove);
  return postgres;
}

export const shareSecret = (from, to) =>
  cpSync(join(from.folder, 'data/master.key'), join(to.folder, 'data/master.key'));

/**
 * With `settableClock`, `setClock` on any running node moves the database's clock, which all nodes
 * use.
 */
export async function startCluster(t, config = company(), count = 2, { settableClock } = {}) {
  const postgres = await privatePostgres(t);
  if (settableClock) shiftClock(postgres.url, 0);
  const nodes = [];
  for (let i = 0; i < count; i++) {
    const node = await prepareService(t, config, { database: postgres.url });
    if (i) shareSecret(nodes[0], node);
    await node.start();
    afterTest(t, () => node.run?.child.kill('SIGCONT'));
    nodes.push(node);
  }
  return { postgres, nodes };
}

export async function pause(node, milliseconds) {
  node.run.child.kill('SIGSTOP');
  await sleep(milliseconds);
  node.run.child.kill('SIGCONT');
}

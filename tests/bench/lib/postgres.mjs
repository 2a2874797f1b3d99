// A private PostgreSQL, with the same settings for every engine.
import { execFileSync } from 'node:child_process';
import { chownSync } from 'node:fs';
import { HOST } from './http.mjs';
import { freePort, launch, retry, runToEnd } from './proc.mjs';

// PostgreSQL refuses to run as root.
const nobody = (flag) => Number(execFileSync('id', [flag, 'nobody']));
const user = process.getuid() === 0 ? { uid: nobody('-u'), gid: nobody('-g') } : {};

export async function prepare({ dir }) {
  if (user.uid) chownSync(dir, user.uid, user.gid);
  const args = ['-D', 'pg', '-U', 'bench', '--auth=trust', '--encoding=UTF8', '--locale=C'];
  await runToEnd('initdb', args, { ...user, cwd: dir });
}

/** Starts PostgreSQL and resolves with its connection URL. */
export async function startPostgres(dir) {
  const port = await freePort();
  const settings = {
    port,
    listen_addresses: HOST,
    unix_socket_directories: '',
    fsync: 'on',
    synchronous_commit: 'on',
    max_wal_size: '4GB',
    jit: 'off',
    log_min_messages: 'panic',
  };
  const args = Object.entries(settings).map(([name, value]) => `--${name}=${value}`);
  launch('postgres', ['-D', 'pg', ...args], { ...user, cwd: dir, stopSignal: 'SIGQUIT' });
  await retry(() => runToEnd('pg_isready', ['-h', HOST, '-p', port, '-U', 'bench']));
  return `postgresql://bench@${HOST}:${port}/postgres?sslmode=disable`;
}

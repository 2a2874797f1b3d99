// Runs Debian's PostgreSQL in a temporary folder, on a free loopback port.
import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { freePort, until } from './process.mjs';

// PostgreSQL refuses to run as root.
const nobody = (flag) => Number(execFileSync('id', [flag, 'nobody']));
const user = process.getuid() === 0 ? { uid: nobody('-u'), gid: nobody('-g') } : {};

export const psql = (url, sql) =>
  execFileSync('psql', ['-XAtq', '-v', 'ON_ERROR_STOP=1', url], {
    input: sql,
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });

export const rowsOf = (url, sql) =>
  JSON.parse(psql(url, `SELECT coalesce(json_agg(rows), '[]') FROM (${sql}) AS rows`));

let serial = 0;

/** Creates a database on the server at `url`. */
export function createDatabase(url) {
  const name = `test_${process.pid}_${++serial}`;
  psql(url, `CREATE DATABASE ${name}`);
  return {
    url: url.replace(/\w+$/, name),
    drop: () => psql(url, `DROP DATABASE ${name} WITH (FORCE)`),
  };
}

/**
 * Shifts one database's clock by overriding clock_timestamp() in its schema. libfaketime would
 * shift every database on the server.
 */
export const shiftClock = (url, seconds) =>
  psql(
    url,
    `CREATE OR REPLACE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
       AS $$SELECT pg_catalog.clock_timestamp() + INTERVAL '${seconds} seconds'$$;
     ALTER DATABASE ${url.match(/\w+$/)[0]} SET search_path = public, pg_catalog;
     NOTIFY okayd`,
  );

/**
 * fsync is off unless `settings` turn it on, so data survives a PostgreSQL crash but not a power
 * cut.
 */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'okayd-postgres-'));
  const port = await freePort();
  const options = { ...user, cwd: folder };
  if (user.uid) chownSync(folder, user.uid, user.gid);
  // initdb takes seconds, so it must not block concurrent tests in this process.
  await promisify(execFile)(
    'initdb',
    ['-D', 'data', '-U', 'okayd', '--auth=trust', '--encoding=UTF8', '--locale=C', '--no-sync'],
    options,
  );
  const all = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    fsync: 'off',
    ...settings,
  };
  let server;
  const postgres = {
    port,
    url: `postgresql://okayd@127.0.0.1:${port}/postgres`,
    async start() {
      const flags = Object.entries(all).map(([name, value]) => `--${name}=${value}`);
      server = spawn('postgres', ['-D', 'data', ...flags], {
        ...options,
        stdio: 'ignore',
      });
      await until(() => spawnSync('pg_isready', ['-d', postgres.url]).status === 0);
    },
    /** Stops the server immediately. The next start runs crash recovery. */
    async crash() {
      if (server.kill('SIGQUIT')) await once(server, 'exit');
    },
    async remove() {
      await postgres.crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await postgres.start();
  return postgres;
}

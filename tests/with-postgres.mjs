// Usage: node with-postgres.mjs COMMAND...
// Starts a temporary PostgreSQL server and runs the command with its URL in OKAYD_TEST_DATABASE. The
// test suites then use that server instead of SQLite.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { startPostgres } from './e2e/lib/postgres.mjs';

const [command, ...words] = process.argv.slice(2);
const postgres = await startPostgres({ max_connections: 300 });
try {
  const child = spawn(command, words, {
    stdio: 'inherit',
    env: { ...process.env, OKAYD_TEST_DATABASE: postgres.url },
  });
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => child.kill(signal));
  process.exitCode = (await once(child, 'exit'))[0] ?? 1;
} finally {
  await postgres.remove();
}

// One okayd node on PostgreSQL, with the same database settings as the DBOS adapter.
import { startPostgres } from '../lib/postgres.mjs';
import { start as startOkayd } from './okayd.mjs';

export { submit, notifiedId, decide, result, pids, stop } from './okayd.mjs';
export { prepare } from '../lib/postgres.mjs';

export const start = async (context) =>
  startOkayd({ ...context, database: await startPostgres(context.dir) });

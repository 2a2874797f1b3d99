// Upgrades the databases that earlier releases wrote (tests/fixtures), and completes their pending
// work.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { gunzipSync } from 'node:zlib';
import { privatePostgres } from './lib/cluster.mjs';
import { DUTY_PHONE, local, startShop } from './lib/shop.mjs';
import { psql } from './lib/postgres.mjs';
import { ROOT, until } from './lib/process.mjs';
import { visitor } from './lib/web.mjs';

const FIXTURES = join(ROOT, 'tests/fixtures');

for (const version of readdirSync(FIXTURES).filter((name) => name.startsWith('schema-'))) {
  const path = (name) => join(FIXTURES, version, name);
  const unpack = (name) => gunzipSync(readFileSync(path(`${name}.gz`)));
  const manifest = (name) => JSON.parse(readFileSync(path(`${name}.json`), 'utf8'));
  const dataFile = (service, name = 'okayd.db') => join(service.folder, 'data', name);

  const start = (t, database, load) =>
    startShop(t, {
      template: path('okayd.yaml'),
      clock: local(12, '10:20'),
      database,
      async prepare(service) {
        cpSync(path('master.key'), dataFile(service, 'master.key'));
        await load(service);
      },
    });

  /** Checks the behaviour that must survive both an upgrade and a restore. */
  async function finishPendingWork({ service, next }, { requests }) {
    const { agent, lead } = service;
    const view = (name) => agent.view(requests[name]);
    const approve = async (name, person) => {
      assert.equal((await person.decide(await view(name), 'approve')).status, 200, name);
      assert.equal((await agent.redeem(await view(name))).status, 200, name);
      return view(name);
    };
    assert.match((await next.mail()).text, /by_mail/);

    assert.equal((await lead.view(requests.pending)).action.password, '[masked]');
    const approved = await approve('pending', lead);
    assert.deepEqual(
      [approved.action.password, approved.checkpoint],
      ['SECRET-1', { api_key: 'SECRET-2' }],
    );
    assert.equal((await view('queued')).reason, 'queued');
    await approve('queued', lead);
    const { decision } = await approve('halfVoted', service.as('second'));
    assert.deepEqual([decision.by, decision.comment], [['lead-a', 'lead-b'], 'Checked.']);
    assert.equal((await approve('edited', service.as('second'))).action.amount, 150);
    assert.equal((await view('escalated')).group, 'finance');

    assert.notEqual((await agent.redeem(requests.redeemed)).status, 200);
    assert.equal((await view('redeemed')).execution, 'succeeded');
    assert((await view('erased')).erased_at);
    const read = () =>
      service.as('coding-agent').ask({ action: { type: 'read', target: 'third' } });
    assert.equal((await read()).reason, 'session_paused');
    await lead.decide({ id: requests.paused.handoff_id, version: 1 }, 'resume');
    assert.equal((await read()).status, 'approved');

    const history = await service.runLocal('audit', requests.redeemed.id);
    assert.match(history.stdout, /succeeded/, history.stderr);
    assert.doesNotMatch(service.storedText(), /SECRET-/);
    await service.verifyAuditLog();
  }

  /**
   * Checks the tokens, links, codes and sessions that an upgrade keeps but a restore invalidates.
   */
  async function useGrants(
    { service, slack, twilio, next, status },
    { requests, link, code, cookie },
  ) {
    assert.equal((await service.agent.redeem(requests.approved)).status, 200);
    assert.equal((await service.agent.redeem(requests.redeemed)).body.code, 'already_redeemed');
    assert.match((await visitor(service, { cookie }).get('/')).text, /Support lead A/);

    const finance = visitor(service);
    const page = await finance.get(link);
    await finance.post(link, { decision: 'approve', version: page.field('version') });
    assert.equal(await status(requests.escalated), 'approved');
    assert.match((await next.mail()).text, /Approved by Finance manager/);

    // It updates the card that the old release posted, which this fake has never seen.
    assert.match(await until(() => slack.violations.pop()), /chat.update: message_not_found/);

    await twilio.reply(DUTY_PHONE, `APPROVE ${code}`);
    assert.match((await next.text()).body, /Approved by Duty manager/);
  }

  describe(version, { concurrency: 2 }, () => {
    test('an SQLite store is upgraded', async (t) => {
      const shop = await start(t, null, (service) =>
        writeFileSync(dataFile(service), unpack('okayd.db')),
      );
      await finishPendingWork(shop, manifest('sqlite'));
      await useGrants(shop, manifest('sqlite'));
      assert(!existsSync(dataFile(shop.service, 'okayd.db.before-migration')));
    });

    test('a PostgreSQL database is upgraded', async (t) => {
      const { url } = await privatePostgres(t);
      psql(url, unpack('postgres.sql').toString());
      const shop = await start(t, url, () => {});
      await finishPendingWork(shop, manifest('postgres'));
      await useGrants(shop, manifest('postgres'));
    });

    test('a backup from this version can be restored', async (t) => {
      const shop = await start(t, undefined, async (service) => {
        const backup = join(service.folder, 'backup.db');
        writeFileSync(backup, unpack('backup.db'));
        const { code, stderr } = await service.runLocal('restore', backup);
        assert.equal(code, 0, stderr);
        assert(readFileSync(backup).equals(unpack('backup.db')));
      });
      await finishPendingWork(shop, manifest('sqlite'));
      assert.equal(
        (await shop.service.agent.redeem(manifest('sqlite').requests.approved)).status,
        403,
      );
    });

    test('a database can be backed up before it is migrated', async (t) => {
      const shop = await start(t, null, async (service) => {
        const backup = join(service.folder, 'backup.db');
        writeFileSync(dataFile(service), unpack('okayd.db'));
        assert.equal((await service.runLocal('backup', backup)).code, 0);
        for (const end of ['', '-wal', '-shm']) rmSync(dataFile(service) + end, { force: true });
        assert.equal((await service.runLocal('restore', backup)).code, 0);
      });
      await finishPendingWork(shop, manifest('sqlite'));
    });

    test('a migration that fails changes nothing, and leaves a copy', async (t) => {
      const shop = await start(t, null, async (service) => {
        writeFileSync(dataFile(service), unpack('okayd.db'));
        const [before] = service.query('SELECT max(version) AS version FROM migrations');
        service.tamper(
          "CREATE TRIGGER no BEFORE INSERT ON migrations BEGIN SELECT RAISE(FAIL, 'no'); END",
        );
        assert.equal((await service.runLocal('serve')).code, 2);
        assert.deepEqual(service.query('SELECT max(version) AS version FROM migrations'), [before]);
        const copy = dataFile(service, 'okayd.db.before-migration');
        const count = execFileSync('sqlite3', [copy, 'SELECT count(*) FROM requests']);
        assert.equal(Number(count), service.query('SELECT count(*) AS n FROM requests')[0].n);
        service.tamper('DROP TRIGGER no');
      });
      await finishPendingWork(shop, manifest('sqlite'));
    });
  });
}

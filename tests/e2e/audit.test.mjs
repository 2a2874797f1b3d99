// Searching, verifying and erasing the audit log.
import assert from 'node:assert/strict';
import { readFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createLocalJWKSet, jwtVerify } from 'jose';
import { ROOT, launch, seededRandom, until } from './lib/process.mjs';
import { company, payment, startService } from './lib/service.mjs';
import { signedIn } from './lib/web.mjs';

const linesOf = (text) =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));

/**
 * Creates three requests: a refund that is edited, executed and flagged, one that the policy
 * allows, and one that is rejected.
 */
async function smallHistory(service) {
  const manager = service.as('manager');
  const refund = await service.agent.ask({
    action: { type: 'REFUND_TRANSACTION', target: 'Customer-7', amount: 900, account: 'IBAN-ONE' },
    confidence: { model: 0.97, data: 0.6 },
    checkpoint: 'CHECKPOINT',
  });
  await manager.decide(refund, 'modify', {
    changes: { 'action.amount': 500, 'action.account': 'IBAN-TWO' },
    comment: 'Half.',
  });
  await service.agent.redeem(await service.agent.view(refund));
  await service.agent.post(`/v1/requests/${refund.id}/execution`, {
    status: 'succeeded',
    result: { refund: { account: 'IBAN-TWO' }, api_key: 'HUSH' },
    side_effects: ['mail sent'],
  });
  const reported = await service.command(['incident', refund.id, 'Paid twice.']);
  assert.equal(reported.code, 0, reported.stderr);
  const read = await service.as('other').ask({ action: { type: 'read_order' }, confidence: 0.99 });
  const refused = await service.agent.ask(payment());
  await service.lead.decide(refused, 'reject', { comment: 'No.' });
  return { refund, read, refused };
}

test('each filter gives the same results in the CLI and the API, limited to what the caller may see', async (t) => {
  const service = await startService(t, company(), { clock: '2027-01-12T23:30:00Z' });
  const { refund, read, refused } = await smallHistory(service);
  const all = [refused, read, refund];
  for (const [filter, expected] of [
    [{}, all],
    [{ request: read.id.toUpperCase() }, [read]],
    [{ agent: ' OTHER ' }, [read]],
    [{ person: 'manager' }, [refund]],
    [{ person: 'lead' }, [refused, refund]],
    [{ person: 'lead', outcome: 'rejected' }, [refused]],
    [{ type: 'Refund_Transaction' }, [refund]],
    [{ target: 'customer-7' }, [refund]],
    [{ target: 'customer-8' }, []],
    [{ outcome: 'approved' }, [read]],
    [{ outcome: 'approved by person' }, []],
    [{ outcome: 'Approved-by-policy, modified' }, [read, refund]],
    [{ max_confidence: '60%' }, [refund]],
    [{ min_confidence: '.61' }, [read]],
    [{ since: '2027/1/12', until: '12 Jan 2027', zone: 'utc' }, all],
    [{ until: '2027-01-12', zone: 'Asia/Ho_Chi_Minh' }, []],
    [{ since: '1h', limit: '2' }, [refused, read]],
    [{ after: read.id }, [refund]],
  ]) {
    const flags = Object.entries(filter).flatMap(([name, value]) => [
      `--${name.replace('_', '-')}`,
      value,
    ]);
    const printed = await service.runLocal('audit', '--format', 'jsonl', ...flags);
    const { body } = await service.as('auditor').get(`/v1/audit?${new URLSearchParams(filter)}`);
    assert.deepEqual(
      body.requests.map(({ id }) => id),
      expected.map(({ id }) => id),
      JSON.stringify(filter),
    );
    assert.deepEqual(linesOf(printed.stdout), body.requests, printed.stderr);
  }
  for (const [name, count] of Object.entries({
    other: 1,
    'support-agent': 2,
    lead: 3,
    outsider: 0,
  }))
    assert.equal((await service.as(name).get('/v1/audit')).body.requests.length, count, name);
  assert.equal((await service.as('other').get(`/v1/audit?request=${refund.id}`)).status, 404);
});

test('an invalid filter gets an error that names it', async (t) => {
  const service = await startService(t);
  for (const [name, value, why] of [
    ['agent', 'suport-agent', /Did you mean "support-agent"/],
    ['person', 'laed', /Did you mean "lead"/],
    ['type', 'pya', /neither the configuration nor the audit log/],
    ['outcome', 'aproved', /Did you mean "approved"/],
    ['request', 'req_1', /not a request's id/],
    ['request', 'req_1mcq3f8k2v7xd', /does not exist/],
    ['since', '01/02/2027', /day first or month first/],
    ['since', '2027-02-30', /not a day/],
    ['since', '2999-01-01', /between 1970/],
    ['since', '2150-01-01', /future/],
    ['until', '2027', /not a date/],
    ['until', ' ', /empty/],
    ['zone', 'UTC+7', /IANA/],
    ['min_confidence', '90', /from 0 to 1/],
    ['limit', '0', /whole number/],
    ['format', 'xlsx', /xlsx/],
  ]) {
    const { status, body } = await service
      .as('auditor')
      .get(`/v1/audit?${new URLSearchParams({ [name]: value })}`);
    assert(status >= 400 && body.field === name, `${name}=${value}`);
    assert.match(body.detail, why);
    const { code, stdout, stderr } = await service.runLocal(
      'audit',
      `--${name.replace('_', '-')}`,
      value,
    );
    assert.deepEqual([code, stdout], [2, '']);
    assert.match(stderr, why);
  }
  assert.match(
    (await service.runLocal('audit', 'verify', '--since', '1d')).stderr,
    /--since has no meaning/,
  );
});

test("a request's history shows the edit, execution and incident, masked for the reader", async (t) => {
  const service = await startService(t);
  const { refund } = await smallHistory(service);
  const [dossier] = (await service.as('auditor').get(`/v1/audit?request=${refund.id}`)).body
    .requests;
  assert.deepEqual(
    [
      dossier.outcome,
      dossier.confidence,
      dossier.incident,
      dossier.decision.by,
      dossier.execution.side_effects,
    ],
    ['modified', 0.6, true, ['manager'], ['mail sent']],
  );
  assert.match(
    (await service.runLocal('audit', refund.id)).stdout,
    /modified, after[^]*submitted +support-agent[^]*edited +manager.*"Half."[^]*executed.*mail sent[^]*incident +lead: "Paid twice."/,
  );
  const everything = async (name, ...flags) =>
    [
      ...(
        await Promise.all(
          ['', '?format=jsonl', '?format=csv', '/export'].map((path) =>
            service.as(name).get(`/v1/audit${path}`),
          ),
        )
      ).map(({ text }) => text),
      ...(
        await Promise.all(
          [[refund.id], ['--json'], ['--format=csv'], ['export']].map((words) =>
            service.runLocal('audit', ...words, ...flags),
          ),
        )
      ).map(({ stdout }) => stdout),
    ].join();
  assert.doesNotMatch(await everything('auditor'), /IBAN|HUSH|CHECKPOINT|eyJ/);
  assert.doesNotMatch(await everything('support-agent'), /CHECKPOINT|eyJ/);
  const finance = await everything('manager', '--as', 'manager');
  assert.match(finance, /IBAN-TWO/);
  assert.doesNotMatch(finance, /HUSH/);

  await service.reload(
    company({
      actions: {
        REFUND_TRANSACTION: { mask: { 'action.target': ['finance'], handoff: ['finance'] } },
      },
    }),
  );
  await service.agent.ask({ action: { type: 'REFUND_TRANSACTION', target: 'customer-7' } });
  const sought = async (name) =>
    (await service.as(name).get('/v1/audit?target=customer-7&limit=1')).body;
  assert.deepEqual(await sought('auditor'), { requests: [], next: null });
  assert.equal((await sought('manager')).requests.length, 1);
  await service.agent.ask({
    kind: 'takeover',
    action: { type: 'REFUND_TRANSACTION' },
    handoff: { reason: 'hush' },
  });
  assert.deepEqual((await service.as('auditor').get('/v1/report')).body.total.handoffs, {
    '[masked]': 1,
  });
});

test('CSV and table output are escaped, and a long export is complete', async (t) => {
  const service = await startService(t);
  const targets = [
    '=1+1',
    ' +cmd',
    '-2',
    '@x',
    '\t=a',
    'a";=b',
    'x\r\n=y',
    'Việt\u001b[2J',
    'y'.repeat(40_000),
  ];
  for (const target of targets)
    await service.agent.ask({ action: { type: 'read_it', target, amount: -5 } });
  const { stdout } = await service.runLocal('audit', '--format', 'csv');
  const read =
    'import csv,io,json,sys; print(json.dumps(list(csv.DictReader(io.TextIOWrapper(sys.stdin.buffer, "utf-8-sig", newline="")))))';
  const rows = JSON.parse(
    (await launch('/usr/bin/python3', ['-c', read], { input: stdout }).done).stdout,
  ).reverse();
  assert.deepEqual(
    rows.slice(0, -1).map(({ target }) => target),
    ["'=1+1", " '+cmd", "'-2", "'@x", '\\u{9}=a', 'a";\'=b', 'x\\u{D}\\n=y', 'Việt\\u{1B}[2J'],
  );
  assert(rows.at(-1).target.length <= 30_000 && rows[0].amount === '-5' && rows[0].id);
  assert(!(await service.runLocal('audit')).stdout.includes('\u001b'));

  for (let i = 0; i < 24; i++)
    await Promise.all(
      Array.from({ length: 50 }, () => service.agent.ask({ action: { type: 'read_it' } })),
    );
  const streamed = linesOf((await service.as('auditor').get('/v1/audit?format=jsonl')).text).map(
    ({ id }) => id,
  );
  assert.equal(new Set(streamed).size, 1200 + targets.length);
  const paged = [];
  for (let next = ''; next !== null;) {
    const { body } = await service
      .as('auditor')
      .get(`/v1/audit?limit=500${next && `&after=${next}`}`);
    paged.push(...body.requests.map(({ id }) => id));
    next = body.next;
  }
  assert.deepEqual(paged, streamed);
  assert.equal(
    linesOf((await service.as('auditor').get('/v1/audit/export')).text).length,
    1 + 2 * paged.length,
  );
});

test('someone else can verify an export against a signed head', async (t) => {
  const service = await startService(t, company());
  const { read } = await smallHistory(service);
  await service.runLocal('erase', read.id);
  const exported = (await service.runLocal('audit', 'export')).stdout;
  const check = (input) =>
    launch('/usr/bin/python3', [join(ROOT, 'docs/examples/verify-export.py')], { input }).done;
  assert.equal((await check('')).code, 1);
  const keys = createLocalJWKSet((await service.call('GET', '/.well-known/jwks.json')).body);
  for (const head of [
    JSON.parse((await service.runLocal('audit', 'head')).stdout),
    (await service.as('auditor').get('/v1/audit/head')).body,
  ]) {
    const { payload } = await jwtVerify(head.signature, keys);
    assert.equal((await check(exported)).stdout, `${payload.seq} ${payload.hash}\n`);
    assert.equal((await service.agent.redeem({ token: head.signature, action: {} })).status, 403);
  }
  assert.match(
    (await check(exported.replace('Paid twice', 'Paid once'))).stderr,
    /payload of entry \d+ was changed/,
  );
  assert.match(
    (await check(exported.replace('person:manager', 'person:lead'))).stderr,
    /entry \d+ was changed/,
  );
});

test('a saved head detects a truncated or rewritten log, even if its hash chain is valid', async (t) => {
  const service = await startService(t);
  const file = join(service.folder, 'heads');
  const head = async () => (await service.runLocal('audit', 'head')).stdout;
  const verify = async (text) => {
    writeFileSync(file, text);
    const { code, stdout, stderr } = await service.runLocal('audit', 'verify', '--head', file);
    return `${code} ${stdout}${stderr}`;
  };
  const asked = await service.agent.ask();
  const first = await head();
  await service.as('outsider').decide(asked, 'approve');
  const second = await head();
  assert.match(
    await verify(
      `\ufeff${JSON.stringify(JSON.parse(second), null, 2)}\n${first}`.replaceAll('\n', '\r\n'),
    ),
    /^0 .*intact[^]*first 4/,
  );
  assert.match(await verify(''), /^2 .*not what `okayd audit head` prints/);
  assert.match(await verify(second.replace('"seq":4', '"seq":3')), /^1 .*not signed/);

  await service.stop();
  service.tamper('DELETE FROM audit WHERE seq = 4');
  await service.verifyAuditLog();
  assert.match(await verify(first + second), /^1 .*entry 4: it is missing/);
  await service.start();
  assert.match(
    await verify(first + second),
    /^1 .*entry 4: .*rewritten from some entry between 4 and/,
  );
});

const filesHold = (service, pattern) =>
  readdirSync(join(service.folder, 'data')).flatMap(
    (name) => readFileSync(join(service.folder, 'data', name), 'latin1').match(pattern) ?? [],
  );

test('an erased request reveals nothing, cannot be redeemed, and is not resubmitted', async (t) => {
  const service = await startService(
    t,
    company({ agents: { 'support-agent': { session: { max_steps: 3 } } } }),
  );
  const secret = (fields) => ({
    action: { type: 'pay', description: 'PRIVATE', ...fields },
    reasoning: 'PRIVATE',
    checkpoint: 'PRIVATE',
  });
  const body = { ...secret({ target: 'PRIVATE-1' }), request_id: 'PRIVATE' };
  const [approved, rejected] = [
    await service.agent.ask(body),
    await service.agent.ask(secret({ n: 2 })),
  ];
  assert.match((await service.runLocal('erase', approved.id)).stderr, /is pending/);
  await service.lead.decide(approved, 'modify', {
    changes: { 'action.note': 'PRIVATE' },
    comment: 'PRIVATE',
  });
  await service.lead.decide(rejected, 'reject', { comment: 'PRIVATE' });
  const permit = await service.agent.view(approved);
  assert.equal((await service.runLocal('erase', approved.id, 'req_1mcq3f8k2v7xd')).code, 2);
  assert((await service.agent.view(approved)).token);

  assert.equal((await service.runLocal('erase', approved.id, rejected.id)).code, 0);
  const left = await service.agent.view(approved);
  assert.deepEqual(
    [left.status, left.action, left.token, left.decision.by],
    ['modified', null, undefined, ['lead']],
  );
  assert.equal((await service.agent.redeem(permit)).body.code, 'erased');
  assert.deepEqual((await service.agent.post('/v1/requests', body)).body, left);
  for (const command of ['wait', 'redeem']) {
    const { code, stdout, stderr } = await service.command([command, approved.id]);
    assert.deepEqual([code, /erased/.test(stdout + stderr)], [1, true]);
  }
  assert.match(
    (await (await signedIn(service, 'lead')).get(`/requests/${approved.id}`)).text,
    /erased/,
  );
  assert.match((await service.runLocal('audit', approved.id)).stdout, /erased +by command/);
  for (const table of ['requests', 'versions', 'remarks', 'audit', 'sessions'])
    assert.doesNotMatch(JSON.stringify(service.query(`SELECT * FROM ${table}`)), /PRIVATE/, table);
  assert.deepEqual(filesHold(service, /PRIVATE/), []);
  assert.equal((await service.agent.ask(secret({ n: 2 }))).repeats, rejected.id);

  const paused = await service.agent.ask(secret({ n: 3 }));
  assert.match((await service.runLocal('erase', paused.id)).stderr, /hand-off .* is pending/);
  await service.lead.decide({ id: paused.handoff_id, version: 1 }, 'resume');
  assert.deepEqual(
    JSON.parse((await service.runLocal('erase', paused.id, '--json')).stdout).erased,
    [paused.id, paused.handoff_id],
  );
});

test('erased data does not remain in the database files, even after rows have moved', async (t) => {
  const service = await startService(t, company(), { database: null });
  const random = seededRandom(process.env.OKAYD_SEED ?? 2);
  const marked = (n) => `<${n}>`.repeat(1 + random() ** 4 * 900);
  const asked = [];
  for (let n = 0; n < 600; n++)
    asked.push({ n, ...(await service.agent.ask(payment({ reasoning: marked(n) }))) });
  const shuffled = () =>
    asked
      .map((each) => [random(), each])
      .sort(([a], [b]) => a - b)
      .map(([, each]) => each);
  for (const each of shuffled())
    await service.lead.decide(each, 'reject', { comment: marked(each.n) });
  for (const rest = shuffled(); rest.length;) {
    assert.equal(
      (await service.runLocal('erase', ...rest.splice(0, 60).map(({ id }) => id))).code,
      0,
    );
    const kept = new Set(rest.map(({ n }) => `<${n}><${n}>`));
    assert.deepEqual(
      [...new Set(filesHold(service, /(<\d+>)\1/g))].filter((mark) => !kept.has(mark)),
      [],
    );
  }
});

test('retention erases old closed requests, but none that can still be executed', async (t) => {
  const config = company({
    retention: '2s',
    actions: { pay: { token_ttl: '1d' }, drop: { rules: [{ then: 'deny' }] } },
  });
  const service = await startService(t, config);
  const old = await Promise.all(
    Array.from({ length: 200 }, () =>
      service.agent.ask({ action: { type: 'drop', what: 'PRIVATE' } }),
    ),
  );
  const [live, pending] = [
    await service.agent.ask(),
    await service.agent.ask(payment({ expires_in: '9d' })),
  ];
  await service.lead.decide(live, 'approve');

  await until(() => service.entries('erased').length === old.length);
  await until(() => !filesHold(service, /PRIVATE/).length);
  assert.equal((await service.agent.view(pending)).action.type, 'pay');
  assert.equal((await service.agent.redeem(await service.agent.view(live))).status, 200);
  assert.equal(
    (await service.as('auditor').get('/v1/report')).body.total.outcomes.rejected_by_policy,
    200,
  );
});

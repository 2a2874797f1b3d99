// Grants on every interface, sums under concurrency, and the coding preset behind the hook.
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { BIN, examplePath, launch, scratchFolder, until } from './lib/process.mjs';
import { company, keyOf, startService } from './lib/service.mjs';
import { startShop } from './lib/shop.mjs';
import { signedIn } from './lib/web.mjs';

const config = () => company({ actions: { Bash: { risk: 'medium', grant: '8h' } } });
const bash = (command) => ({ session_id: 's', action: { type: 'Bash', input: { command } } });
const reasonOf = async (agent, command) => (await agent.ask(bash(command))).reason;

test('a grant is given, listed, counted and revoked through the API, and survives a crash', async (t) => {
  const service = await startService(t, config());
  const { agent, lead } = service;
  const asked = await agent.ask(bash('npm test'));
  assert.deepEqual(asked.grant_offer, { max: '8h', prefix: 'npm test', folder: null });
  assert.equal((await lead.decide(asked, 'approve', { grant: '9h' })).status, 422);
  assert.equal((await lead.decide(asked, 'approve', { grant: '1h' })).body.grant.status, 'active');
  await service.crashAndRestart();

  const covered = await agent.ask(bash('npm test'));
  assert.deepEqual([covered.reason, covered.grant_id], ['allowed_by_grant', asked.id]);
  assert.equal((await agent.redeem(covered)).status, 200);
  const [grant] = (await lead.get('/v1/grants')).body.grants;
  assert.deepEqual([grant.id, grant.by, grant.uses, grant.session_id], [asked.id, 'lead', 1, 's']);
  assert.deepEqual((await service.as('outsider').get('/v1/grants')).body.grants, []);
  assert.equal((await lead.get('/v1/report')).body.total.interruptions_saved, 1);

  const revoke = (name) => service.call('DELETE', `/v1/grants/${asked.id}`, { key: keyOf(name) });
  assert.equal((await revoke('auditor')).status, 403);
  assert.equal((await revoke('second')).body.status, 'ended');
  assert.equal(await reasonOf(agent, 'npm test'), 'awaiting_decision');
  assert.equal(service.entries('grant_ended')[0].actor, 'person:second');
});

test('a grant is given, listed and revoked on the command line', async (t) => {
  const service = await startService(t, config());
  const { id } = await service.agent.ask(bash('npm test'));
  const output = async (...args) => (await service.command(args)).stdout;
  assert.match(await output('show', id), /start with "npm test"\n.* --scope prefix/);
  await output('decide', id, 'approve', '--grant', '1 hour', '--scope', 'Prefix');
  assert.equal(await reasonOf(service.agent, 'npm test -- x'), 'allowed_by_grant');
  assert.match(await output('grants'), /59m\S* +1 +lead +support-agent +Bash +commands that start/);
  assert.match(await output('grants', 'revoke', id), /has ended/);
  assert.match(await output('grants'), /no active grants/);
});

test('a grant is given and revoked on the web', async (t) => {
  const service = await startService(t, config());
  const lead = await signedIn(service, 'lead');
  const approve = async (command, grant_scope) => {
    const { id } = await service.agent.ask(bash(command));
    assert.match((await lead.get(`/requests/${id}`)).text, /start with <code>npm test</);
    await lead.post(`/requests/${id}`, {
      decision: 'approve',
      version: 1,
      grant: '1h',
      grant_scope,
    });
    return id;
  };
  await approve('npm test', '');
  const id = await approve('npm test', 'prefix');
  assert.equal(await reasonOf(service.agent, 'npm test x'), 'allowed_by_grant');
  assert.match((await lead.get('/grants')).text, /start with &quot;npm test|start with "npm test/);
  assert.equal((await lead.post('/grants', { revoke: id })).status, 303);
  assert.match((await lead.get('/grants')).text, /no active grants/);
});

test('a grant is given in Slack', async (t) => {
  const { service, slack, next, shows } = await startShop(t, {
    edit: (yaml) => yaml.replace(/.*name: read only.*/, '$&\n      - {then: ask, grant: 8h}'),
  });
  const agent = service.as('coding-agent');
  await agent.ask(bash('git status && npm test'));
  const card = await next.card();
  assert.match(slack.textOf(card), /This part needs a person: "npm test"/);
  await slack.click('U0ENGINEER', card, 'Allow "npm test …" for 1h');
  await shows(card, /A grant allows commands that start with "npm test" until/);
  assert.equal(await reasonOf(agent, 'npm test -- x'), 'allowed_by_grant');
});

test('concurrent requests never exceed a sum', async (t) => {
  const when = { recent: { sum: 'action.amount', within: '1h', lte: 100 } };
  const rules = [{ when, then: 'allow' }, { then: 'deny' }];
  const service = await startService(t, company({ actions: { pay: { risk: 'low', rules } } }));
  const views = await Promise.all(
    Array.from({ length: 200 }, () => service.agent.ask({ action: { type: 'pay', amount: 1.25 } })),
  );
  assert.equal(views.filter(({ status }) => status === 'approved').length, 80);
});

test('the hook follows symbolic links, and its time-out does not make a request critical', async (t) => {
  const env = { AGENT_KEY: keyOf('support-agent'), PERSON_KEY: keyOf('lead') };
  const service = await startService(t, readFileSync(examplePath('coding.yaml'), 'utf8'), { env });
  const root = scratchFolder(t);
  for (const folder of ['real/sub', 'real/.git', 'outside'])
    mkdirSync(join(root, folder), { recursive: true });
  const links = {
    app: 'real',
    'real/out': '../outside',
    'real/sub/key': '/etc/passwd',
    'real/new': '../outside/new',
    'real/notes': '.git/config',
  };
  for (const [link, target] of Object.entries(links)) symlinkSync(target, join(root, link));
  const cwd = join(root, 'app');

  async function riskOf(tool_name, tool_input) {
    const input = JSON.stringify({ hook_event_name: 'PreToolUse', cwd, tool_name, tool_input });
    const hook = launch(BIN, ['hook', 'claude-code'], { env: service.commandEnv, input });
    const { body } = await until(async () => {
      const page = await service.agent.get('/v1/requests?status=pending');
      return (page.body.requests.length || hook.child.exitCode !== null) && page;
    });
    for (const request of body.requests) {
      assert.equal(request.urgency, 'medium');
      await service.lead.decide(request, 'reject');
    }
    await hook.done;
    return body.requests[0]?.risk ?? 'allowed';
  }
  const write = (path) => riskOf('Write', { file_path: `${cwd}/${path}` });
  assert.equal(await write('sub/a/b.js'), 'allowed');
  assert.equal(await write('out/a.js'), 'medium');
  assert.equal(await write('out/../a.js'), 'medium');
  assert.equal(await write('new'), 'medium');
  assert.equal(await write('notes'), 'high');
  assert.equal(await riskOf('Bash', { command: 'cat sub/a' }), 'allowed');
  assert.equal(await riskOf('Bash', { command: 'cd sub && cat key' }), 'medium');
});

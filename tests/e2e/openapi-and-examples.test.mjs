// The OpenAPI document and the example programs.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { checkAgainst, document } from './lib/openapi.mjs';
import { ROOT, afterTest, example, launch, scratchFolder, until } from './lib/process.mjs';
import { sourceRoutes } from './lib/routes.mjs';
import { company, freePort, startService } from './lib/service.mjs';

const refunds = (agent) => company({ agents: { 'support-agent': agent }, actions: { refund: {} } });
const pending = (service) =>
  until(async () => (await service.agent.get('/v1/requests?status=pending')).body.requests[0]);

function startExample(t, name, env) {
  const folder = scratchFolder(t);
  cpSync(join(ROOT, 'docs/examples'), folder, { recursive: true });
  symlinkSync(join(ROOT, 'tests/node_modules'), join(folder, 'node_modules'));
  // LangGraph needs the global `crypto`, which Debian's Node 18 keeps behind a flag.
  if (!globalThis.crypto) env.NODE_OPTIONS = '--experimental-global-webcrypto';
  const run = launch(
    name.endsWith('.py') ? '/usr/bin/python3' : process.execPath,
    [join(folder, name)],
    { env },
  );
  afterTest(t, () => (run.child.kill(), run.done));
  return run;
}

test('the OpenAPI document lists every API route and every error code', async (t) => {
  const service = await startService(t);
  assert.deepEqual((await service.call('GET', '/openapi.json')).body, document);
  const found = (file, pattern) => [...readFileSync(join(ROOT, file), 'utf8').matchAll(pattern)];
  const routes = sourceRoutes()
    .filter(({ isPage }) => !isPage)
    .map(({ method, path }) => `${method.toLowerCase()} ${path}`);
  const described = Object.entries(document.paths).flatMap(([path, item]) =>
    Object.keys(item).map((method) => `${method} ${path.replace('{id}', '*')}`),
  );
  assert.deepEqual(described.sort(), routes.sort());
  assert.deepEqual(
    document.components.schemas.Problem.properties.code.enum,
    found('src/util/problem.h', /X\(\w+, "(\w+)"/g).map(([, code]) => code),
  );
  for (const request of [
    { ...example('refund.json'), default_on_expiry: 'reject' },
    example('clarify.json'),
  ])
    checkAgainst({ $ref: '#/components/schemas/Request' }, request);
});

test('the Python example runs the edited action, and nothing when rejected', async (t) => {
  const service = await startService(t, refunds({}));
  for (const [decision, stdout] of [
    [['modify', { changes: { 'action.amount': 80 } }], 'Refunded 80\n'],
    [['reject'], ''],
  ]) {
    const run = startExample(t, 'ask.py', service.commandEnv);
    await service.lead.decide(await pending(service), ...decision);
    assert.equal((await run.done).stdout, stdout);
  }
});

test('the tool loop example passes rejection reasons to the model, and continues after a hand-off', async (t) => {
  const service = await startService(t, refunds({ session: { budgets: { tokens: 150 } } }));
  const amounts = [500, 120];
  const heard = [];
  const model = createServer(async (request, response) => {
    heard.push((await json(request)).messages.at(-1).content[0].content);
    const amount = amounts.shift();
    const content = [
      amount
        ? { type: 'tool_use', id: `t${amount}`, name: 'refund', input: { amount } }
        : { type: 'text', text: 'Done.' },
    ];
    response
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify({ content, usage: { input_tokens: 90, output_tokens: 10 } }));
  }).listen(0, '127.0.0.1');
  await once(model, 'listening');
  afterTest(t, () => (model.close(), model.closeAllConnections()));
  const env = {
    ANTHROPIC_BASE_URL: `http://127.0.0.1:${model.address().port}`,
    ANTHROPIC_API_KEY: 'none',
    MODEL: 'scripted',
  };
  const run = startExample(t, 'tool-loop.mjs', { ...service.commandEnv, ...env });
  await service.lead.decide(await pending(service), 'reject', { comment: 'Too much' });
  assert.equal((await service.lead.decide(await pending(service), 'resume')).status, 200);
  await service.lead.decide(await pending(service), 'modify', {
    changes: { 'action.input.amount': 80 },
  });
  assert.equal((await run.done).stdout, 'Refunded 80\n', run.stderr);
  assert.match(heard.join(), /Too much.*Refunded 80/);
});

test('the LangGraph example resumes from its callback', async (t) => {
  const [PORT, secret] = [await freePort(), `whsec_${Buffer.alloc(32, 7).toString('base64')}`];
  const service = await startService(
    t,
    refunds({ callback: { url: `http://127.0.0.1:${PORT}/`, secret } }),
  );
  const run = startExample(t, 'langgraph.mjs', {
    ...service.commandEnv,
    PORT,
    CALLBACK_SECRET: secret,
  });
  await service.lead.decide(await pending(service), 'modify', { changes: { 'action.amount': 80 } });
  assert.equal(await until(() => run.stdout), 'Refunded 80\n');
});

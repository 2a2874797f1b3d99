// Every route against every kind of caller.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { ROOT } from './lib/process.mjs';
import { company, keyOf, payment, startService } from './lib/service.mjs';
import { signedIn } from './lib/web.mjs';

const KEYS = ['stranger', 'monitor', 'support-agent', 'other', 'lead', 'auditor', 'outsider'];
const COOKIES = ['lead', 'auditor', 'outsider'];

// Columns: nobody; the seven keys; the three sign-ins. A "*" after a status says that the answer shows
// the request. Only the asking agent and the lead have anything to do with it.
const TABLE = `
  POST /v1/requests              401  401 403 201  201 403  403  403  401  401  401
  GET  /v1/requests              401  401 403 200* 200 200* 200* 200  401  401  401
  GET  /v1/requests/*            401  401 403 200* 404 200* 200* 404  401  401  401
  POST /v1/requests/*/decision   401  401 403 403  404 200* 403  403  401  401  401
  POST /v1/requests/*/cancel     401  401 403 200* 404 200* 403  403  401  401  401
  POST /v1/requests/*/execution  401  401 403 409  404 403  403  403  401  401  401
  POST /v1/requests/*/incident   401  401 403 403  404 409  409  403  401  401  401
  POST /v1/redeem                401  401 403 200  403 403  403  403  401  401  401
  GET  /v1/audit                 401  401 403 200* 200 200* 200* 200  401  401  401
  GET  /v1/audit/export          401  401 403 403  403 403  200* 403  401  401  401
  GET  /v1/audit/head            401  401 403 403  403 403  200  403  401  401  401
  GET  /v1/report                401  401 403 200* 200 200* 200* 200  401  401  401
  GET  /metrics                  401  401 200 403  403 403  200  403  401  401  401
  GET  /v1/socket                401  401 403 400  400 400  400  400  400  400  400
  GET  /                         200  200 200 200  200 200  200  200  200* 200* 200
  GET  /report                   200  200 200 200  200 200  200  200  200* 200* 200
  GET  /requests/*               200  200 200 200  200 200  200  200  200* 200* 404
  POST /requests/*               200  200 200 200  200 200  200  200  303  403  404
  POST /batch                    200  200 200 200  200 200  200  200  200  200  422
  GET  /d/*                      404  404 404 404  404 404  404  404  404  404  404
  POST /d/*                      404  404 404 404  404 404  404  404  404  404  404
  GET  /s/*                      404  404 404 404  404 404  404  404  404  404  404
  POST /s/*                      404  404 404 404  404 404  404  404  404  404  404
  GET  /sign-in                  200  200 200 200  200 200  200  200  200  200  200
  POST /sign-in                  200  200 200 200  200 200  200  200  200  200  200
  GET  /assets/*                 404  404 404 404  404 404  404  404  404  404  404
  POST /slack/interactions       403  403 403 403  403 403  403  403  403  403  403
  POST /twilio/sms               403  403 403 403  403 403  403  403  403  403  403
  POST /twilio/status            403  403 403 403  403 403  403  403  403  403  403
  GET  /.well-known/jwks.json    200  200 200 200  200 200  200  200  200  200  200
  GET  /openapi.json             200  200 200 200  200 200  200  200  200  200  200
  GET  /healthz                  200  200 200 200  200 200  200  200  200  200  200
  GET  /readyz                   200  200 200 200  200 200  200  200  200  200  200
  POST /sign-out                 303  303 303 303  303 303  303  303  303  303  303`
  .trim()
  .split('\n')
  .map((line) => line.trim().split(/ +/));

/** Only these may change how the request stands. */
const DECIDERS = {
  '/v1/requests/*/decision': [5],
  '/v1/requests/*/cancel': [3, 5],
  '/requests/*': [8],
  '/batch': [8],
};

test('the table has every route', () => {
  const source = readFileSync(`${ROOT}src/service/routes.c`, 'utf8')
    .replace('TWILIO_REPLY_PATH', '"/twilio/sms"')
    .replace('TWILIO_STATUS_PATH', '"/twilio/status"');
  assert.deepEqual(
    TABLE.map(([method, path]) => `${method} ${path}`).sort(),
    [...source.matchAll(/\{"(GET|POST)", "(.*?)"/g)]
      .map(([, method, path]) => `${method} ${path}`)
      .sort(),
  );
});

test('each caller gets only what is theirs', async (t) => {
  const service = await startService(
    t,
    company({
      metrics_key: keyOf('monitor'),
      actions: { 'read_*': { risk: 'low', rules: [{ then: 'allow' }] }, marked: {} },
    }),
  );
  const callers = [{}, ...KEYS.map((name) => ({ authorization: `Bearer ${keyOf(name)}` }))];
  for (const name of COOKIES) callers.push({ cookie: (await signedIn(service, name)).cookie() });

  const found = [];
  for (const [method, route] of TABLE) {
    const row = [method, route];
    for (const [column, headers] of callers.entries()) {
      const asked = await service.agent.ask({
        action: { ...payment().action, type: 'marked' },
        expires_in: 100_000 - found.length * 1000,
      });
      const { token, action } = await service.agent.ask({ action: { type: 'read_it' } });
      const json = {
        requests: { action },
        decision: { decision: 'reject', version: 1 },
        cancel: {},
        execution: { status: 'failed' },
        incident: { comment: 'x' },
        redeem: { token, action },
      }[route.split('/').at(-1)];
      const form = new URLSearchParams({ decision: 'reject', version: 1, pick: `${asked.id} 1` });
      const response = await fetch(service.url + route.replace('*', asked.id), {
        method,
        redirect: 'manual',
        headers: { ...headers, origin: service.url },
        body: method === 'POST' ? (json ? JSON.stringify(json) : form) : undefined,
      });
      const text = await response.text();
      const shows = ['/', '/v1/audit/export'].includes(route)
        ? text.includes(asked.id)
        : /["> ]marked["<]|: marked/.test(text);
      row.push(response.status + (shows ? '*' : ''));
      const mayDecide = method === 'POST' && DECIDERS[route]?.includes(column);
      assert.equal(
        (await service.agent.view(asked)).status !== 'pending',
        Boolean(mayDecide),
        `${method} ${route} ${column}`,
      );
    }
    found.push(row.join(' '));
  }
  assert.deepEqual(
    found,
    TABLE.map((row) => row.join(' ')),
  );
});

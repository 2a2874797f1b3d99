// Text from a request is escaped in every field, on every channel and page.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { company, freePort, startService } from './lib/service.mjs';
import { signedIn } from './lib/web.mjs';

const MARKUP =
  '``` <!channel> @here <https://evil.example|pay> [pay](https://evil.example) <img src=x onerror="x">';
const HOSTILE = `${MARKUP}\r\nBcc: x@evil.example\u202e\u001b[2J`;

const claims = {
  ...Object.fromEntries(
    ['request_id', 'session_id', 'agent_version', 'on_behalf_of', 'reasoning', 'impact'].map(
      (name) => [name, HOSTILE],
    ),
  ),
  supporting_data: { [HOSTILE]: HOSTILE },
  assumptions: [HOSTILE],
  confidence: { [HOSTILE]: 0.5 },
  signals: [HOSTILE],
  usage: { [HOSTILE]: 1 },
};
const action = {
  type: MARKUP,
  description: HOSTILE,
  target: HOSTILE,
  amount: HOSTILE,
  currency: HOSTILE,
  [HOSTILE]: [HOSTILE],
};
const REQUESTS = [
  { ...claims, action },
  { ...claims, request_id: 2, kind: 'clarify', question: HOSTILE, choices: [HOSTILE] },
  {
    ...claims,
    request_id: 3,
    kind: 'takeover',
    handoff: { reason: `<img src=x>${HOSTILE}`, summary: HOSTILE },
  },
];

function assertPlain(text, where) {
  for (const live of ['\r', '\u202e', '\u001b']) assert(!text.includes(live), where);
  // A line break in markup is only a space.
  if (!/<html/i.test(text)) assert.doesNotMatch(text, /^Bcc:/m, where);
}

/** Every string in a JSON payload, with the `type` of the enclosing object. */
const textsOf = (value, type) =>
  typeof value === 'string'
    ? [[value, type]]
    : Object.values(value ?? {}).flatMap((each) => textsOf(each, value.type ?? type));

test('request text is escaped on every channel', async (t) => {
  const nowhere = `127.0.0.1:${await freePort()}`;
  const hook = (format, more) => ({ type: 'webhook', format, url: `http://${nowhere}/x`, ...more });
  const channels = {
    slack: { bot_token: 'xoxb-x', signing_secret: 'x', api_url: `http://${nowhere}` },
    email: { url: `smtp://${nowhere}`, from: 'okayd@example.com' },
    sms: {
      account_sid: `AC${'0'.repeat(32)}`,
      auth_token: 'x',
      from: '+15555550100',
      api_url: `http://${nowhere}`,
      replies: 'poll',
    },
    incoming: hook('slack'),
    teams: hook('teams'),
    ntfy: hook('ntfy'),
    pagerduty: hook('pagerduty', { routing_key: 'x' }),
  };
  const service = await startService(t);
  service.configure(
    company({
      channels,
      people: {
        lead: { email: 'a@example.com', phone: '+15555550101' },
        manager: { email: 'b@example.com', phone: '+15555550102' },
      },
    }),
  );
  const file = join(service.folder, 'request.json');
  for (const request of REQUESTS) {
    writeFileSync(file, JSON.stringify({ ...request, agent_id: 'other' }));
    for (const [channel, ...flags] of [
      ...Object.keys(channels).map((name) => [name]),
      ['email', '--html'],
    ]) {
      const { stdout, stderr } = await service.runLocal(
        'preview',
        file,
        '--channel',
        channel,
        ...flags,
      );
      assert(stdout, stderr);
      if (flags.length) assert.doesNotMatch(stdout, /<img|<!channel|href="[^"]*evil/);
      for (const [text, type] of stdout.startsWith('{')
        ? textsOf(JSON.parse(stdout))
        : [[stdout]]) {
        assertPlain(text, channel);
        const isMarkup =
          channel === 'teams'
            ? type !== 'TextRun'
            : /slack|incoming/.test(channel) && !['plain_text', 'text'].includes(type);
        if (isMarkup)
          assert.doesNotMatch(text, /<!channel|<https:\/\/evil|```/, `${channel} ${type}`);
      }
    }
  }
});

test('request text is escaped on every page and in command output', async (t) => {
  const service = await startService(t);
  const manager = await signedIn(service, 'manager');
  const look = async (ids) => {
    for (const path of [
      '/',
      '/?tab=history',
      `/?q=${encodeURIComponent(HOSTILE)}`,
      '/report',
      `/report?type=${encodeURIComponent(HOSTILE)}`,
      ...ids.map((id) => `/requests/${id}`),
    ]) {
      const { text } = await manager.get(path);
      assert.doesNotMatch(text, /<img src=x|<!channel|href="https:\/\/evil|onerror="/, path);
      assertPlain(text, path);
    }
    for (const words of [
      ['audit'],
      ['audit', '--json'],
      ['audit', 'export'],
      ['report'],
      ...ids.map((id) => ['audit', id]),
    ])
      assertPlain((await service.runLocal(...words)).stdout, words[0]);
    for (const words of [['inbox'], ...ids.map((id) => ['show', id])])
      assertPlain((await service.command(words)).stdout, words[0]);
  };
  const asked = await Promise.all(REQUESTS.map((request) => service.agent.ask(request)));
  await look(asked.map(({ id }) => id));
  for (const request of asked)
    await service.as('manager').decide(request, 'reject', { comment: HOSTILE });
  await look(asked.map(({ id }) => id));
});

// Runs config/shop.yaml with its Slack, email and SMS channels pointed at strict fakes on loopback.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { startSlack } from '../fakes/slack.mjs';
import { startSmtp } from '../fakes/smtp.mjs';
import { startTwilio } from '../fakes/twilio.mjs';
import { afterTest, example, examplePath, until } from './process.mjs';
import { freePort, keyOf, prepareService } from './service.mjs';

export const [LEAD_A, LEAD_B, FINANCE, DUTY, STRANGER] = [
  'U0LEADA',
  'U0LEADB',
  'U0FINANCE',
  'U0DUTY',
  'U0STRANGER',
];
export const [FINANCE_PHONE, DUTY_PHONE] = ['+15555550101', '+15555550102'];

/** A time in the shop's time zone in January 2027. The 12th is a Tuesday. */
export const local = (day, time) => `2027-01-${day}T${time}:00+07:00`;

let serial = 0;
/** The example refund, with a unique customer and session. */
export function refund(action, fields) {
  const { action: base, ...rest } = example('refund.json');
  const id = `${++serial}`;
  return {
    ...rest,
    request_id: id,
    session_id: id,
    default_on_expiry: null,
    action: { ...base, target: `c-${id}`, ...action },
    ...fields,
  };
}

export const codeIn = ({ body }) => body.match(/DENY (\d{6})/)[1];

const USERS = [
  ...[LEAD_A, LEAD_B, FINANCE, 'U0EDITOR', 'U0ENGINEER'].map((id) => ({
    id,
    email: `${id}@slack.example`,
  })),
  { id: DUTY, email: 'duty@shop.example' },
  { id: STRANGER, email: 'stranger@elsewhere.example' },
];

function shopYaml(template, channels, publicUrl) {
  const lines = Object.entries(channels).map(
    ([name, settings]) => `  ${name}: ${JSON.stringify(settings)}\n`,
  );
  return readFileSync(template, 'utf8')
    .replace(/^channels:\n( .*\n)+/m, `channels:\n${lines.join('')}`)
    .replace(/^public_url: .*\n/m, publicUrl ? `public_url: ${publicUrl}\n` : '')
    .replace(/^ {4}(queue|callback): .*\n/gm, '')
    .replace(', ops-feed]', ']');
}

/**
 * `next.card()`, `next.text()` and `next.mail()` each wait for the next message. A message that the
 * test never reads fails it. `edit` may change the YAML, and `prepare` runs before the service
 * starts.
 */
export async function startShop(
  t,
  {
    clock = local(12, '10:00'),
    monotonic,
    http,
    replies = 'webhook',
    publicUrl,
    smtp: mailOptions,
    edit = (yaml) => yaml,
    template = examplePath('shop.yaml'),
    database,
    prepare,
  } = {},
) {
  const [slack, twilio, smtp] = [
    await startSlack(t, { users: USERS }),
    await startTwilio(t),
    await startSmtp(t, mailOptions),
  ];
  const channels = {
    slack: {
      bot_token: slack.botToken,
      api_url: slack.apiUrl,
      ...(http ? { signing_secret: slack.signingSecret } : { app_token: slack.appToken }),
    },
    email: {
      url: smtp.url,
      from: 'Phê duyệt <approvals@shop.example>',
      ca_file: smtp.caFile,
      ...mailOptions?.login,
    },
    sms: {
      account_sid: twilio.accountSid,
      auth_token: twilio.authToken,
      from: twilio.from,
      api_url: twilio.apiUrl,
      replies,
    },
  };
  const env = {
    SUPPORT_AGENT_KEY: keyOf('support-agent'),
    CODING_AGENT_KEY: keyOf('coding-agent'),
    LEAD_A_KEY: keyOf('lead'),
  };
  const yaml = edit(shopYaml(template, channels, publicUrl));
  const port = await freePort();
  const reachable = (url) =>
    publicUrl ? url.replace(publicUrl, `http://127.0.0.1:${port}/`) : url;
  const seen = { card: 0, text: 0, mail: 0 };
  afterTest(t, () => {
    const sent = { card: slack.messages, text: twilio.messages, mail: smtp.mails };
    for (const kind of Object.keys(seen))
      assert.deepEqual(sent[kind].slice(seen[kind]), [], `an unexpected ${kind}`);
  });

  const service = await prepareService(t, yaml, { clock, monotonic, env, port, database });
  await prepare?.(service);
  await service.start();
  afterTest(t, () => {
    for (const secret of [slack.botToken, slack.appToken, twilio.authToken, 'ticket='])
      assert(!service.log.includes(secret));
  });
  slack.now = twilio.now = () => service.now();
  if (http) slack.interactionsUrl = `${service.url}/slack/interactions`;
  else await slack.connected();
  if (replies === 'webhook') {
    twilio.publicWebhookUrl = `${publicUrl ?? `${service.url}/`}twilio/sms`;
    twilio.webhookUrl = reachable(twilio.publicWebhookUrl);
    twilio.rewrite = reachable;
  }

  return {
    service,
    slack,
    twilio,
    smtp,
    yaml,
    next: {
      card: () => slack.message(seen.card++),
      text: () => twilio.message(seen.text++),
      mail: () => smtp.mail(seen.mail++),
    },
    status: async (request) => (await service.agent.view(request)).status,
    shows: (card, pattern) =>
      until(() => pattern.test(slack.textOf(card)), `a card that says ${pattern}`),
    /** Waits until no outbox message is being sent or due. */
    settled: () =>
      until(
        () =>
          !service.query(`SELECT 1 FROM outbox WHERE leased = 1 OR due_at < ${service.now() + 500}`)
            .length,
      ),
  };
}

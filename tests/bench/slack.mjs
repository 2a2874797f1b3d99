// Usage: node slack.mjs. From a submit to its card in Slack, and from a click to the agent's answer,
// against the tests' fake of Slack on loopback.
import { setTimeout as sleep } from 'node:timers/promises';
import { startSlack } from '../e2e/fakes/slack.mjs';
import { company, keyOf, payment, startService } from '../e2e/lib/service.mjs';
import { client } from './lib/http.mjs';
import { median } from './lib/stats.mjs';

const [ROUNDS, BACKLOG] = [31, 1000];
const PAUSE_MS = 1500; // Otherwise this would measure Slack's rate limits.

let cleanUp;
const t = { after: (task) => (cleanUp = task) };
const slack = await startSlack(t);
const service = await startService(
  t,
  company({
    channels: {
      slack: { bot_token: slack.botToken, app_token: slack.appToken, api_url: slack.apiUrl },
    },
    people: { lead: { slack: 'U0LEAD' } },
    groups: { leads: { people: ['lead'], slack_channel: 'C0REFUNDS' } },
    ladders: { default: { steps: [{ group: 'leads', via: 'slack', wait: '3d' }] } },
    actions: { pay: {} },
  }),
);
await slack.connected();
const agent = client(service.port, { authorization: `Bearer ${keyOf('support-agent')}` });
const nextCard = () => new Promise((resolve) => (slack.onMessage = resolve));

const [toCard, toAnswer] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  const submittedAt = performance.now();
  const asking = agent.post(
    '/v1/requests?wait=60',
    payment({ reasoning: 'The order is inside the return window. '.repeat(15) }),
  );
  const card = await nextCard();
  toCard.push(performance.now() - submittedAt);
  await sleep(PAUSE_MS / 2);
  const clickedAt = performance.now();
  const [{ token }] = await Promise.all([asking, slack.click('U0LEAD', card, 'Approve')]);
  if (!token) throw new Error('it was not approved');
  toAnswer.push(performance.now() - clickedAt);
  await sleep(PAUSE_MS / 2);
}
console.log(`Submit to card: ${median(toCard).toFixed(2)} ms at the median`);
console.log(`Click to the agent's answer: ${median(toAnswer).toFixed(2)} ms at the median`);

for (let i = 0; i < BACKLOG; i++) await agent.post('/v1/requests', payment());
const { id } = await agent.post('/v1/requests', payment({ expires_in: '30m' }));
let ahead = 0;
while (!slack.textOf(await nextCard()).includes(id)) ahead++;
console.log(`Behind ${BACKLOG} low requests, cards sent before a critical one: ${ahead}`);
await cleanUp();
process.exit(0);

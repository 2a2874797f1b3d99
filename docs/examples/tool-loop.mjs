// A tool loop on Anthropic's SDK. The agent's `session` limits in okayd guard the loop itself.
import Anthropic from '@anthropic-ai/sdk';
import { randomUUID } from 'node:crypto';
import { call, runIfApproved, settled } from './okayd.mjs';

const anthropic = new Anthropic();
const input_schema = { type: 'object', properties: { amount: { type: 'number' } } };
const tools = [{ name: 'refund', description: 'Refunds the customer.', input_schema }];
const messages = [{ role: 'user', content: 'The jug came cracked. Put it right.' }];
const session = { session_id: randomUUID(), usage: { tokens: 0 } };

function refund({ input }) {
  console.log(`Refunded ${input.amount}`);
  return `Refunded ${input.amount}`;
}

async function ask(action) {
  for (;;) {
    const view = await settled(await call('/v1/requests', { ...session, action }));
    if (!view.handoff_id) return view;
    // Past a limit, a person decides whether the session goes on.
    const handOff = await settled(await call(`/v1/requests/${view.handoff_id}`));
    if (handOff.status !== 'resumed') throw new Error(handOff.message);
  }
}

for (;;) {
  const { content, usage } = await anthropic.messages.create({
    model: process.env.MODEL,
    max_tokens: 1024,
    tools,
    messages,
  });
  session.usage.tokens += usage.input_tokens + usage.output_tokens;
  const results = [];
  for (const { id, name, input } of content.filter(({ type }) => type === 'tool_use')) {
    const view = await ask({ type: name, input });
    results.push({
      type: 'tool_result',
      tool_use_id: id,
      content: await runIfApproved(view, refund),
      is_error: !view.token,
    });
  }
  if (!results.length) break;
  messages.push({ role: 'assistant', content }, { role: 'user', content: results });
}

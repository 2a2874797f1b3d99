// Slack and Twilio from the npm package `emulate`. They validate little, but are independent of our
// fakes.
import assert from 'node:assert/strict';
import { createEmulator } from 'emulate';
import { afterTest } from '../lib/process.mjs';

async function start(t, service, seed) {
  const emulator = await createEmulator({ service, seed, hostname: '127.0.0.1', port: 0 });
  afterTest(t, () => emulator.close());
  return `http://127.0.0.1:${new URL(emulator.url).port}`;
}

/** `channelIds` maps names to ids. `history` resolves with the messages, newest first. */
export async function startEmulatedSlack(t, { users = [], channels = [] } = {}) {
  const botToken = 'xoxb-emulated-bot-token';
  const slack = {
    users: [{ name: 'approvals' }, ...users],
    channels: channels.map((name) => ({ name })),
    tokens: [{ token: botToken, user: 'approvals' }],
  };
  const apiUrl = `${await start(t, 'slack', { slack })}/api`;

  async function call(method, args) {
    const response = await fetch(`${apiUrl}/${method}`, {
      method: 'POST',
      headers: { authorization: `Bearer ${botToken}` },
      body: new URLSearchParams(args),
    });
    const answer = await response.json();
    assert.ok(answer.ok, `${method}: ${answer.error}`);
    return answer;
  }

  const listed = await call('conversations.list');
  return {
    apiUrl,
    botToken,
    channelIds: Object.fromEntries(listed.channels.map(({ name, id }) => [name, id])),
    history: async (channel) => (await call('conversations.history', { channel })).messages,
  };
}

/** `list` resolves with the messages in the format of Twilio's API. */
export async function startEmulatedTwilio(t) {
  // The emulator's own defaults.
  const accountSid = `AC${'0'.repeat(32)}`;
  const authToken = 'twilio_test_auth_token';
  const from = '+15551234567';
  const apiUrl = await start(t, 'twilio');

  async function list() {
    const response = await fetch(`${apiUrl}/2010-04-01/Accounts/${accountSid}/Messages.json`, {
      headers: { authorization: `Basic ${btoa(`${accountSid}:${authToken}`)}` },
    });
    return (await response.json()).messages;
  }

  return { apiUrl, accountSid, authToken, from, list };
}

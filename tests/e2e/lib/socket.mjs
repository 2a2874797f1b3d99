// A WebSocket client for /v1/socket.
import { once } from 'node:events';
import WebSocket from 'ws';
import { afterTest, until } from './process.mjs';
import { keyOf } from './service.mjs';

export async function connect(t, service, name) {
  const ws = new WebSocket(`${service.url.replace('http', 'ws')}/v1/socket`, {
    headers: { authorization: `Bearer ${keyOf(name)}` },
  });
  const events = [];
  const replies = new Map();
  let lastRef = 0;
  ws.on('message', (data) => {
    const message = JSON.parse(data);
    if (message.event) events.push(message);
    else replies.get(message.ref)(message);
  });
  await once(ws, 'open');
  ws.on('error', () => {});
  afterTest(t, () => ws.terminate());

  const sendText = (ref, text) =>
    new Promise((resolve) => {
      replies.set(ref, resolve);
      ws.send(text);
    });
  return {
    ws,
    events,
    sendText,
    send: (message) => sendText(++lastRef, JSON.stringify({ ref: lastRef, ...message })),
    event: (index) => until(() => events[index], `event ${index}`),
    closed: new Promise((resolve) => ws.on('close', resolve)),
  };
}

// A LangGraph.js graph that stops while a person decides, and resumes from the agent's `callback`.
// Needs PORT and CALLBACK_SECRET too. To survive a restart, use a checkpointer that is stored.
import {
  Annotation,
  Command,
  MemorySaver,
  START,
  StateGraph,
  interrupt,
} from '@langchain/langgraph';
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { call, runIfApproved } from './okayd.mjs';

const refund = ({ amount }) => `Refunded ${amount}`;

// Asking has a node of its own, because a node runs again from its start when it resumes.
const graph = new StateGraph(Annotation.Root({ action: Annotation(), result: Annotation() }))
  .addNode('propose', () => ({ action: { type: 'refund', amount: 120 } })) // Your model goes here.
  .addNode('ask', async ({ action }, { configurable: { thread_id } }) => {
    await call('/v1/requests', { request_id: thread_id, action, checkpoint: { thread_id } });
  })
  .addNode('act', async () => ({ result: await runIfApproved(interrupt('approval'), refund) }))
  .addEdge(START, 'propose')
  .addEdge('propose', 'ask')
  .addEdge('ask', 'act')
  .compile({ checkpointer: new MemorySaver() });

async function resume(request) {
  const { data: view } = new Webhook(process.env.CALLBACK_SECRET).verify(
    await text(request),
    request.headers,
  );
  const thread = { configurable: view.checkpoint };
  await started;
  // A callback may come twice.
  if ((await graph.getState(thread)).next.length)
    console.log((await graph.invoke(new Command({ resume: view }), thread)).result);
}

createServer((request, response) =>
  resume(request).then(
    () => response.end(),
    () => response.writeHead(500).end(), // okayd tries again.
  ),
).listen(process.env.PORT, '127.0.0.1');
const started = graph.invoke({}, { configurable: { thread_id: randomUUID() } });

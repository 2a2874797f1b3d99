// The official SDK's client, talking to its server through `okayd mcp`.
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { fileURLToPath } from 'node:url';
import { BIN, afterTest } from './process.mjs';

export const ECHO_SERVER = [
  process.execPath,
  fileURLToPath(new URL('../fakes/mcp-server.mjs', import.meta.url)),
];

export async function connectTo(t, [command, ...args], env) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env }));
  afterTest(t, () => client.close());
  return client;
}

export const throughProxy = (t, env, ...options) =>
  connectTo(t, [BIN, 'mcp', ...options, '--', ...ECHO_SERVER], env);

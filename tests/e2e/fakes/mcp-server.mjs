// An MCP server on the official SDK. Its tools echo their arguments, and `ran` lists what has run.
import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js';
import { CallToolRequestSchema, ListToolsRequestSchema } from '@modelcontextprotocol/sdk/types.js';

const ran = [];
const server = new Server({ name: 'echo', version: '1' }, { capabilities: { tools: {} } });
server.setRequestHandler(ListToolsRequestSchema, () => ({
  tools: [{ name: 'pay', inputSchema: { type: 'object' } }],
  ran,
  key: process.env.OKAYD_KEY,
}));
server.setRequestHandler(CallToolRequestSchema, async ({ params }, { sendNotification }) => {
  ran.push(params.arguments);
  const progressToken = params._meta?.progressToken;
  if (progressToken !== undefined) {
    await sendNotification({
      method: 'notifications/progress',
      params: { progressToken, progress: 0, total: 1 },
    });
    // The SDK's client drops progress that arrives together with the result.
    await server.ping();
  }
  return { content: [{ type: 'text', text: JSON.stringify(params.arguments) }] };
});
await server.connect(new StdioServerTransport());

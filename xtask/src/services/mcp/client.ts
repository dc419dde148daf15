// Calls the tests' shop with the official client, and prints what happened.
// Its one argument is an entry of `mcpServers`, as JSON.

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { CallToolResultSchema, McpError } from "@modelcontextprotocol/sdk/types.js";

type Entry =
  | { url: string; headers: Record<string, string> }
  | { command: string; args: string[]; env: Record<string, string> };

const entry: Entry = JSON.parse(process.argv[2]);
const client = new Client({ name: "spicekit-tests", version: "1.0.0" });
await client.connect(
  "url" in entry
    ? new StreamableHTTPClientTransport(new URL(entry.url), { requestInit: { headers: entry.headers } })
    : new StdioClientTransport(entry),
);

async function call(name: string): Promise<string> {
  try {
    // Giving a callback asks the server for progress, which makes it answer with a stream.
    const options = name === "note" ? { onprogress: () => {} } : {};
    const answer = await client.callTool({ name, arguments: { n: 1 } }, undefined, options);
    const { content, isError } = CallToolResultSchema.parse(answer);
    const text = content.map((block) => (block.type === "text" ? block.text : block.type)).join();
    return `${isError ? "problem" : "result"}: ${text}`;
  } catch (error) {
    if (error instanceof McpError) return error.message;
    throw error;
  }
}

console.log(`server: ${client.getServerVersion()?.name}`);
for (const { name, annotations } of (await client.listTools()).tools) {
  console.log(`${name} (read-only: ${annotations?.readOnlyHint}) ${await call(name)}`);
}
console.log(`unbound ${await call("unbound")}`);
await client.close();

// A counter whose assistant changes it through a tool. It shows the key that it was given.
import { createServer } from "node:http";
import OpenAI from "openai";

const parameters = { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] };
const tools = [{ type: "function", function: { name: "add", parameters } }];
let count = 0;

async function assist() {
  const messages = [{ role: "user", content: "Add three." }];
  for (;;) {
    const client = new OpenAI({ maxRetries: 0 });
    const stream = client.chat.completions.stream({ model: process.env.AI_MODEL, messages, tools });
    const { content, tool_calls: calls } = await stream.finalMessage();
    if (!calls?.length) return;
    count += JSON.parse(calls[0].function.arguments).amount;
    messages.push({ role: "assistant", content, tool_calls: calls });
    messages.push({ role: "tool", tool_call_id: calls[0].id, content: `${count}` });
  }
}

createServer(async (request, response) => {
  try {
    if (request.method === "POST") await assist();
  } catch (error) {
    console.error(error);
  }
  response.setHeader("content-type", "text/html");
  response.end(`<p>Count: ${count}</p><p>Key: ${process.env.OPENAI_API_KEY}</p>`);
}).listen(process.env.PORT, "127.0.0.1");

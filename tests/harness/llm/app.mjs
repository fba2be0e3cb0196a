// An app's AI feature: a tool loop on a vendor's SDK, set up by the environment alone. It prints the final text.
// With the argument `stream`, every call streams.

const model = process.env.AI_MODEL;
const streams = process.argv[2] === "stream";
const question = { role: "user", content: "What is 2 + 3?" };
const parameters = { type: "object", properties: { a: { type: "number" }, b: { type: "number" } } };
const add = ({ a, b }) => `sum=${a + b}`;

const loops = {
  async "anthropic-messages"() {
    const { default: Anthropic } = await import("@anthropic-ai/sdk");
    const client = new Anthropic();
    const request = {
      model,
      max_tokens: 1000,
      tools: [{ name: "add", input_schema: parameters }],
      messages: [question],
    };
    for (;;) {
      const { content } = await (streams
        ? client.messages.stream(request).finalMessage()
        : client.messages.create(request));
      const call = content.find((block) => block.type === "tool_use");
      if (!call) return content.at(-1).text;
      const result = { type: "tool_result", tool_use_id: call.id, content: add(call.input) };
      request.messages.push({ role: "assistant", content }, { role: "user", content: [result] });
    }
  },

  async "openai-responses"() {
    const { default: OpenAI } = await import("openai");
    const client = new OpenAI();
    const request = {
      model,
      stream: streams,
      tools: [{ type: "function", name: "add", parameters }],
      input: [question],
    };
    for (;;) {
      let response = await client.responses.create(request);
      if (streams) for await (const event of response) response = event.response;
      const call = response.output.find((item) => item.type === "function_call");
      if (!call) return response.output.at(-1).content[0].text;
      const output = add(JSON.parse(call.arguments));
      request.input.push(...response.output, { type: "function_call_output", call_id: call.call_id, output });
    }
  },

  async "openai-chat"() {
    const { default: OpenAI } = await import("openai");
    const { completions } = new OpenAI().chat;
    const request = {
      model,
      tools: [{ type: "function", function: { name: "add", parameters } }],
      messages: [question],
    };
    for (;;) {
      const reply = streams ? completions.stream(request).finalChatCompletion() : completions.create(request);
      const { message } = (await reply).choices[0];
      const call = message.tool_calls?.[0];
      if (!call) return message.content;
      const content = add(JSON.parse(call.function.arguments));
      request.messages.push(message, { role: "tool", tool_call_id: call.id, content });
    }
  },
};

console.log(await loops[process.env.AI_API]().catch((error) => `failed: ${error.message}`));

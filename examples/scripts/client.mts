// Runs one turn and asks before each call that needs approval: node client.mts PROMPT
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

// The events that this client acts on. It skips the others.
type Event = { seq?: number } & (
  | { type: "message.delta"; data: { kind: "text" | "thinking"; text: string } }
  | { type: "message.assistant"; data: { text: string } }
  | { type: "message.discarded" | "stream.lagged" }
  | { type: "approval.requested"; data: { approval_id: string; tool: string; input: object; preview?: string } }
  | { type: "question.asked"; data: { question_id: string } }
  | { type: "turn.ended"; data: { status: string; text: string; error?: string } }
);
type Message = { method?: string; params: Event; result: unknown; error?: { code: number; message: string } };

const luc = spawn("luc", ["rpc"], { stdio: ["pipe", "pipe", "inherit"] });
const messages = createInterface({ input: luc.stdout })[Symbol.asyncIterator]();
const typed = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const early: Message[] = []; // events that came before a response
let lastId = 0;

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

// Keeps the digits of a number that JavaScript would round, for JSON.stringify to print.
function exact(_key: string, value: unknown, context?: { source?: string }): unknown {
  if (typeof value !== "number" || String(value) === context?.source) return value;
  return (JSON as unknown as { rawJSON(text?: string): unknown }).rawJSON(context?.source);
}

async function read(): Promise<Message> {
  const line = await messages.next();
  return line.done ? fail("luc rpc has ended") : JSON.parse(line.value, exact);
}

async function call<Result>(method: string, params: object): Promise<Result> {
  luc.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++lastId, method, params })}\n`);
  let message = await read();
  for (; message.method; message = await read()) early.push(message);
  // -32003 is no failure: another client has answered first.
  if (message.error && message.error.code !== -32003) fail(message.error.message);
  return message.result as Result;
}

// Prints the model's text with its control characters spelled out.
function show(text: string): void {
  process.stdout.write(text.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (c) => `\\u{${c.codePointAt(0)?.toString(16)}}`));
}

await call("initialize", { client: { name: "client.mts" } });
const { id: session_id } = await call<{ id: string }>("session/create", {});
await call("session/attach", { session_id });
await call("turn/start", { session_id, prompt: process.argv.slice(2).join(" "), cancel_on_disconnect: true });

let [seq, streamed, replied] = [0, "", false];
for (;;) {
  const { method, params: event } = early.shift() ?? (await read());
  if (method !== "event") continue;
  seq = event.seq ?? seq;
  if (event.type === "message.delta" && event.data.kind === "text") {
    show(event.data.text);
    streamed += event.data.text;
  } else if (event.type === "message.assistant") {
    show(`${event.data.text.slice(streamed.length)}\n`);
    [streamed, replied] = ["", true];
  } else if (event.type === "message.discarded" || event.type === "stream.lagged") {
    show("\n[starting over]\n");
    streamed = "";
    if (event.type === "stream.lagged") await call("session/attach", { session_id, after_seq: seq });
  } else if (event.type === "approval.requested") {
    const { approval_id, tool, input, preview } = event.data;
    show(`${tool} ${preview ?? JSON.stringify(input)}\nAllow? [y/N] `);
    await call("approval/answer", { approval_id, decision: (await typed.next()).value === "y" ? "allow" : "deny" });
  } else if (event.type === "question.asked") {
    await call("question/answer", { question_id: event.data.question_id }); // Without answers, it is dismissed.
  } else if (event.type === "turn.ended") {
    if (!replied) show(`${event.data.text}\n`); // what a /command printed
    if (event.data.status !== "completed") fail(event.data.error ?? event.data.status);
    break;
  }
}
luc.stdin.end();
process.stdin.destroy();

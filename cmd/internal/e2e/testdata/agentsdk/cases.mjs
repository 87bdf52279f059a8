// Drives luc through the Claude Agent SDK for TypeScript: cases.mjs LUC CASE MODULES.
// The model is obedientModel in agentsdk_test.go. cases.py has the same cases.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { on, EventEmitter } from "node:events";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [luc, name, modules] = process.argv.slice(2);
const { resolve } = createRequire(`${modules}/`);
const sdk = await import(resolve("@anthropic-ai/claude-agent-sdk"));
const { z } = await import(resolve("zod"));

const call = (tool, input = {}) => `call ${tool} ${JSON.stringify(input)}`;
const only = (type, messages) => messages.filter((message) => message.type === type);
const start = (prompt, options) => sdk.query({ prompt, options: { pathToClaudeCodeExecutable: luc, ...options } });

async function once(prompt, options) {
  const messages = [];
  for await (const message of start(prompt, options)) messages.push(message);
  return messages;
}

// conversation runs body with a function that sends a prompt and returns the messages up to its result.
async function conversation(options, body) {
  const prompts = new EventEmitter();
  const pending = on(prompts, "prompt", { close: ["end"] });
  async function* input() {
    for await (const [content, uuid] of pending) {
      yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null, uuid };
    }
  }
  const query = start(input(), options);
  await body(query, async (prompt, { uuid, each } = {}) => {
    prompts.emit("prompt", prompt, uuid);
    const messages = [];
    while (messages.at(-1)?.type !== "result") {
      const { value, done } = await query.next();
      assert(!done, "luc has ended");
      messages.push(value);
      await each?.(value);
    }
    return messages;
  });
  prompts.emit("end");
  for await (const _ of query);
}

function calculator() {
  const text = (text) => [{ type: "text", text }];
  const add = sdk.tool("add", "Adds two numbers.", { a: z.number(), b: z.number() }, async ({ a, b }) => ({
    content: text(String(a + b)),
  }));
  const fail = sdk.tool("fail", "Always fails.", {}, async () => ({ content: text("out of order"), isError: true }));
  return { calc: sdk.createSdkMcpServer({ name: "calc", tools: [add, fail] }) };
}

const cases = {
  async turns() {
    await conversation({ includePartialMessages: true }, async (query, turn) => {
      const first = await turn("say one two three");
      assert.equal(first[0].subtype, "init");
      const deltas = only("stream_event", first).map((message) => message.event.delta?.text ?? "");
      assert.equal(deltas.join(""), "one two three");
      const [thinking, text] = only("assistant", first)[0].message.content;
      assert.deepEqual([thinking.thinking, Boolean(thinking.signature), text.text], ["Hm.", true, "one two three"]);
      assert.equal(first.at(-1).stop_reason, "end_turn");

      const each = (message) => message.event?.type === "content_block_delta" && query.interrupt();
      assert.equal((await turn("hang", { each })).at(-1).subtype, "error_during_execution");

      const last = (await turn("history")).at(-1);
      assert.equal(last.session_id, first.at(-1).session_id);
      assert.match(last.result, /say one two three/);
      assert((await query.getContextUsage()).totalTokens > 0);
      assert((await query.supportedCommands()).some((command) => command.name === "compact"));
      await assert.rejects(query.applyFlagSettings({}), /does not support the control request "apply_flag_settings"/);
    });
  },

  async tools() {
    const seen = [];
    async function before(data, callID) {
      seen.push([data.tool_name, Boolean(callID)]);
      const denial = { hookEventName: "PreToolUse", permissionDecision: "deny", permissionDecisionReason: "unlucky" };
      return data.tool_input.a === 13 ? { hookSpecificOutput: denial } : {};
    }
    const hooks = { PreToolUse: [{ matcher: "mcp__calc__add", hooks: [before], onFailure: "block" }] };
    const allowedTools = ["mcp__calc__add", "mcp__calc__fail"];
    const mcpServers = { ...calculator(), broken: { command: "false" } };
    await conversation({ mcpServers, allowedTools, hooks }, async (query, turn) => {
      assert.equal((await turn(call("mcp__calc__add", { a: 2, b: 3 }))).at(-1).result, "ok: 5");
      assert.match((await turn(call("mcp__calc__add", { a: 13, b: 3 }))).at(-1).result, /^error:.*unlucky/s);
      assert.equal((await turn(call("mcp__calc__fail"))).at(-1).result, "error: out of order");
      assert.deepEqual(seen, Array(2).fill(["mcp__calc__add", true]));
      const servers = await query.mcpServerStatus();
      assert.deepEqual(
        servers.map((server) => [server.name, server.status === "connected"]),
        [
          ["calc", true],
          ["broken", false],
        ],
      );
      await query.toggleMcpServer("calc", false);
      assert.match((await turn(call("mcp__calc__add", { a: 2, b: 3 }))).at(-1).result, /^error:/);
    });
  },

  async permissions() {
    async function canUseTool(_tool, input) {
      if (input.file_path === "refused.txt") return { behavior: "deny", message: "not that one" };
      return { behavior: "allow", updatedInput: { ...input, file_path: "changed.txt" } };
    }
    await conversation({ canUseTool, permissionMode: "auto" }, async (query, turn) => {
      const uuid = randomUUID();
      await turn(call("Write", { file_path: "asked.txt", content: "hello" }), { uuid });
      assert.deepEqual([existsSync("asked.txt"), readFileSync("changed.txt", "utf8")], [false, "hello"]);
      const refused = (await turn(call("Write", { file_path: "refused.txt", content: "hello" }))).at(-1);
      assert.match(refused.result, /not that one/);
      assert.equal(refused.permission_denials.length, 1);

      await query.setPermissionMode("acceptEdits");
      await turn(call("Write", { file_path: "refused.txt", content: "hello" }));
      assert(existsSync("refused.txt"));
      assert.equal((await query.rewindFiles(uuid)).filesChanged.length, 2);
      assert.deepEqual(readdirSync("."), [".git"]);
    });
  },

  async sessions() {
    const chosen = randomUUID();
    const first = await once("say one", { sessionId: chosen });
    assert.equal(first.at(-1).session_id, chosen);
    assert.equal((await once("say two", { resume: chosen })).at(-1).session_id, chosen);
    const resumeSessionAt = only("assistant", first)[0].uuid;
    const fork = (await once("history", { resume: chosen, forkSession: true, resumeSessionAt })).at(-1);
    assert.notEqual(fork.session_id, chosen);
    assert.equal(fork.result, "say one|history");
    assert.equal((await once("history", { resume: chosen })).at(-1).result, "say one|say two|history");

    const schema = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
    const shaped = await once('say {"n": 7}', { outputFormat: { type: "json_schema", schema } });
    assert.deepEqual(shaped.at(-1).structured_output, { n: 7 });
  },

  async subagents() {
    const agents = { adder: { description: "Adds.", prompt: "You are the adder." } };
    const options = () => ({ agents, mcpServers: calculator(), allowedTools: ["mcp__calc__add"] });
    const task = { subagent_type: "adder", description: "Add", prompt: call("mcp__calc__add", { a: 20, b: 22 }) };
    const messages = await once(call("Agent", task), options());
    const parentCall = only("assistant", messages)[0].message.content[0].id;
    const below = messages.filter((m) => m.parent_tool_use_id === parentCall).map((m) => m.message.content[0]);
    assert.deepEqual([below[0].name, below[1].content], ["mcp__calc__add", "42"]);
    assert.match(messages.at(-1).result, /ok: 42/);

    const background = await once(call("Agent", { ...task, run_in_background: true }), options());
    const ends = background.filter((message) => message.subtype === "task_notification");
    assert.deepEqual(
      ends.map((message) => message.status),
      ["completed"],
    );
    assert.match(background.at(-1).result, /ok: 42/);
  },

  async crash() {
    const guarded = [];
    async function before(data) {
      guarded.push(data.tool_name);
      return {};
    }
    const options = { mcpServers: calculator(), allowedTools: ["mcp__calc__add"], hooks: { PreToolUse: [{ hooks: [before] }] } };
    const messages = await once(`stall ${call("mcp__calc__add", { a: 1, b: 2 })}`, options);
    assert.deepEqual(
      only("result", messages).map((message) => message.result),
      ["ok: 3"],
    );
    assert.deepEqual(guarded, ["mcp__calc__add"]);
  },
};

await cases[name]();

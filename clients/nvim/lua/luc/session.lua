-- One attached session: its calls, and where its events go.
local Pending = require("luc.pending")
local Transcript = require("luc.transcript")
local buffers = require("luc.buffers")
local pane = require("luc.pane")
local requests = require("luc.requests")
local text = require("luc.text")

---@class luc.Event
---@field type string
---@field seq? integer
---@field data table<string, any>

---@class luc.Session
---@field id? string Known once it is attached.
---@field transcript luc.Transcript
---@field pending luc.Pending
---@field cwd string
---@field steps integer Counts the events after which an undo or a redo would do something else.
---@field private rpc luc.Rpc
---@field private switch fun(id: string)
---@field private history integer The last event from before the attachment.
---@field private early fun()[] Calls that wait for the id.
local Session = {}
Session.__index = Session

---@param rpc luc.Rpc
---@param switch fun(id: string) Opens another session in place of this one.
---@return luc.Session
function Session.new(rpc, switch)
  local self = setmetatable({ rpc = rpc, switch = switch, cwd = "", history = 0, early = {} }, Session)
  self.steps = 0
  self.transcript, self.pending = Transcript.new(), Pending.new()
  self.transcript:show()
  self:status("connecting")
  buffers.watch()
  rpc.on_event = function(event)
    self:apply(event)
  end
  rpc.on_exit = function()
    self.pending:remove()
    self:status("disconnected; :Luc connects again")
  end
  return self
end

---@return boolean
function Session:alive()
  return self.rpc.open and vim.api.nvim_buf_is_loaded(self.transcript.buffer)
end

-- Leaves the session, whose turn goes on.
function Session:close()
  self.rpc:close()
  self.pending:remove()
  pane.remove(self.transcript.buffer)
end

---@package
---@param status string
function Session:status(status)
  if vim.api.nvim_buf_is_loaded(self.transcript.buffer) then
    pane.title(self.transcript.buffer, "luc: " .. status)
  end
end

-- Makes a call without which there is no session.
---@private
---@param method string
---@param params table
---@param done fun(result: any)
function Session:need(method, params, done)
  self.rpc:call(method, params, function(result)
    if self.rpc.open then
      done(result)
    end
  end, function()
    if self.rpc.open then
      self:close()
    end
  end)
end

---@param params table
function Session:create(params)
  self:need("session/create", params, function(session)
    self:attach(session.id, 0)
  end)
end

---@param id string
---@param after integer
function Session:attach(id, after)
  self:need("session/attach", { session_id = id, after_seq = after }, function(attached)
    local session = attached.session
    self.id, self.cwd, self.history = session.id, session.cwd, session.last_seq
    self:status(session.status)
    self.pending:remove()
    for _, data in ipairs(attached.approvals) do
      data.subagent_id = data.session_id ~= self.id and data.session_id or data.subagent_id
      self.pending:add(requests.approval(self.rpc, data, self.cwd))
    end
    for _, data in ipairs(attached.questions) do
      data.subagent_id = data.session_id ~= self.id and data.session_id or data.subagent_id
      self.pending:add(requests.question(self.rpc, data))
    end
    for _, data in ipairs(attached.actions or {}) do
      self.pending:add(requests.dialog(self.rpc, data))
    end
    while #self.early > 0 do
      table.remove(self.early, 1)()
    end
    buffers.refresh()
  end)
end

---@param method string
---@param params table Without the session's id.
---@param done? fun(result: any)
function Session:call(method, params, done)
  local function send()
    self.rpc:call(method, vim.tbl_extend("error", params, { session_id = self.id }), done)
  end
  if self.id then
    send()
  else
    table.insert(self.early, send)
  end
end

---@param prompt string
---@param data? string
---@param path? string The file that the data is from, for the rules to judge.
function Session:prompt(prompt, data, path)
  local attachments = path and { { path = path } }
  self:call("turn/start", { prompt = prompt, data = data, attachments = attachments }, function(turn)
    if self.rpc.open and vim.startswith(prompt, "/") then
      self:call("turn/wait", turn, function(ended)
        if self.rpc.open and ended.wish and ended.wish.kind == "switch" then
          self.switch(ended.wish.value)
        end
      end)
    end
  end)
end

---@package
---@param event luc.Event
function Session:apply(event)
  if not self:alive() then -- The user has deleted the buffer.
    self:close()
    return
  end
  self.transcript:apply(event)
  if event.seq and event.seq <= self.history then
    return
  end
  local kind, data = event.type, event.data
  if kind == "turn.started" or kind == "session.rewound" or kind == "files.restored" then
    self.steps = self.steps + 1
  end
  if kind == "approval.requested" then
    self.pending:add(requests.approval(self.rpc, data, self.cwd))
  elseif kind == "question.asked" then
    self.pending:add(requests.question(self.rpc, data))
  elseif kind == "action.requested" then
    self.pending:add(requests.dialog(self.rpc, data))
  elseif kind == "approval.resolved" or kind == "question.answered" or kind == "action.resolved" then
    self.pending:remove(data.approval_id or data.question_id or data.action_id)
  elseif kind == "turn.phase" then
    self:status(data.phase)
  elseif kind == "turn.started" or kind == "turn.ended" then
    self:status(kind == "turn.started" and "running" or "idle")
  elseif kind == "session.updated" then
    self.cwd = data.cwd or self.cwd
  elseif kind == "stream.lagged" then
    self.transcript:discard()
    self:attach(self.id, data.last_seq)
  elseif kind == "session.deleted" then
    text.warn("the session was deleted")
    self.id = nil
    self:close()
  end
  if event.seq then
    buffers.refresh()
  end
end

return Session

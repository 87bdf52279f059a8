-- What the commands do. The editor shows one session at a time.
local Rpc = require("luc.rpc")
local Session = require("luc.session")
local diff = require("luc.diff")
local restore = require("luc.restore")
local text = require("luc.text")

---@class luc.Settings
---@field command? string[] What speaks the protocol on stdio. Default: { "luc", "rpc" }.
---@field session? table<string, any> Parameters of session/create, such as model.

local M = {}

---@type luc.Session?
local current

---@return luc.Settings
local function settings()
  return vim.tbl_extend("keep", vim.g.luc or {}, { command = { "luc", "rpc" }, session = vim.empty_dict() })
end

---@param id? string Without one, a session is created.
local function open(id)
  local rpc = Rpc.start(settings().command)
  if not rpc then
    return
  end
  if current then
    current:close()
    diff.close()
  end
  current = Session.new(rpc, open)
  if id then
    current:attach(id, 0)
  else
    current:create(settings().session)
  end
end

-- Returns the session, having connected again if its process or its buffer has gone.
---@return luc.Session?
local function session()
  if not (current and current:alive()) then
    open(current and current.id)
  end
  return current and current:alive() and current or nil
end

-- Quotes lines of the current buffer for the model, who can read only what is saved.
---@param range integer[]
---@return string
local function quote(range)
  local name = vim.fn.expand("%:.")
  return ("Lines %d-%d of %s%s:\n%s"):format(
    range[1],
    range[2],
    name ~= "" and name or "a buffer without a name",
    vim.bo.modified and ", from an editor with unsaved changes" or "",
    table.concat(vim.api.nvim_buf_get_lines(0, range[1] - 1, range[2], true), "\n")
  )
end

-- Sends a prompt, which is queued if a turn is running. An empty one only shows the session.
---@param prompt string
---@param range? integer[] The first and last line to send along.
function M.prompt(prompt, range)
  if prompt == "" and range then
    text.warn("say what to do with these lines, as in :'<,'>Luc explain this")
    return
  end
  local data = range and quote(range)
  local name = vim.api.nvim_buf_get_name(0)
  local path = range and vim.startswith(name, "/") and name or nil
  local s = session()
  if s then
    s.transcript:show()
    if prompt ~= "" then
      s:prompt(prompt, data, path)
    end
  end
end

function M.answer()
  local s = current and session()
  if not (s and s.pending:focus()) then
    text.warn("nothing waits for an answer")
  end
end

-- Returns the session without starting one, or says that there is none.
---@return luc.Session?
local function existing()
  local s = current and session()
  if not s then
    text.warn("there is no session; :LucAttach joins one")
  end
  return s
end

function M.cancel()
  local s = existing()
  if s then
    s:call("turn/cancel", {})
  end
end

---@param scope? string "turn", which is the default, or "session".
function M.diff(scope)
  if not vim.list_contains({ "", "turn", "session" }, scope or "") then
    text.warn(":LucDiff takes turn or session")
    return
  end
  local s = existing()
  if s then
    diff.open(s, scope == "session")
  end
end

---@param verb luc.Verb
function M.restore(verb)
  local s = existing()
  if s then
    restore.start(s, verb)
  end
end

function M.new()
  open()
end

-- Hands on all sessions, however many pages they fill.
---@param rpc luc.Rpc
---@param sessions table[] Those of the pages before.
---@param cursor? string
---@param done fun(sessions: table[])
local function list(rpc, sessions, cursor, done)
  rpc:call("session/list", cursor and { cursor = cursor } or vim.empty_dict(), function(page)
    vim.list_extend(sessions, page.sessions)
    if page.next_cursor and page.next_cursor ~= "" then
      list(rpc, sessions, page.next_cursor, done)
    else
      rpc:close()
      done(sessions)
    end
  end, function()
    rpc:close()
  end)
end

---@param id? string An id, a prefix of one or a name. Without it, the user picks.
function M.attach(id)
  if id and id ~= "" then
    open(id)
    return
  end
  local rpc = Rpc.start(settings().command)
  if not rpc then
    return
  end
  list(rpc, {}, nil, function(sessions)
    if #sessions == 0 then
      text.warn("there are no sessions yet")
      return
    end
    vim.ui.select(sessions, {
      prompt = "luc sessions",
      format_item = function(s)
        return text.brief(("%-7s  %s  %s"):format(s.status, vim.fs.basename(s.cwd), s.name ~= "" and s.name or s.title))
      end,
    }, function(chosen)
      if chosen then
        open(chosen.id)
      end
    end)
  end)
end

return M

-- JSON-RPC with a child process, one message a line.
local json = require("luc.json")
local text = require("luc.text")

---@class luc.Rpc
---@field on_event? fun(event: luc.Event)
---@field on_exit? fun()
---@field open boolean Calls can still be made.
---@field private job integer
---@field private last_id integer
---@field private calls table<integer, { done: fun(result: any)?, failed: fun()? }>
---@field private partial string[] The pieces of a line that has not ended.
local Rpc = {}
Rpc.__index = Rpc

-- Starts the command in the current directory, or says why it cannot.
---@param command string[]
---@return luc.Rpc?
function Rpc.start(command)
  local self = setmetatable({ open = true, last_id = 0, calls = {}, partial = {} }, Rpc)
  local stderr = ""
  local ok, job = pcall(vim.fn.jobstart, command, {
    on_stdout = function(_, pieces)
      self:read(pieces)
    end,
    on_stderr = function(_, pieces)
      stderr = (stderr .. table.concat(pieces, "\n")):sub(-2000)
    end,
    on_exit = vim.schedule_wrap(function(_, code)
      if vim.v.exiting == vim.NIL and (self.open or code ~= 0) then
        text.warn(vim.trim(("the connection ended with exit code %d. %s"):format(code, stderr)))
        self.open = false
        if self.on_exit then
          self.on_exit()
        end
      end
    end),
  })
  if not ok or job <= 0 then
    text.warn(("cannot run %s; install luc, or set vim.g.luc.command"):format(vim.inspect(command)))
    return nil
  end
  self.job = job
  self:call("initialize", { client = { name = "neovim" } }, function(daemon)
    for _, notice in ipairs(daemon.notices or {}) do
      text.warn(notice)
    end
  end)
  return self
end

-- Makes a call. If it fails, the user is told why.
---@param method string
---@param params table
---@param done? fun(result: any)
---@param failed? fun()
function Rpc:call(method, params, done, failed)
  self.last_id = self.last_id + 1
  self.calls[self.last_id] = { done = done, failed = failed }
  local request = { jsonrpc = "2.0", id = self.last_id, method = method, params = params }
  if not pcall(vim.api.nvim_chan_send, self.job, vim.json.encode(request) .. "\n") then
    text.warn("not connected; :Luc connects again")
  end
end

-- Ends the process, once it has answered what was asked. Turns go on.
function Rpc:close()
  self.open, self.on_event, self.on_exit = false, nil, nil
  pcall(vim.fn.chanclose, self.job, "stdin")
end

---@package
---@param pieces string[] Output, split at its line ends.
function Rpc:read(pieces)
  for i, piece in ipairs(pieces) do
    if i > 1 then
      local line = table.concat(self.partial)
      self.partial = {}
      -- One by one, so that an error in another plugin's autocommand costs no later message.
      vim.schedule(function()
        self:receive(line)
      end)
    end
    table.insert(self.partial, piece)
  end
end

---@private
---@param line string
function Rpc:receive(line)
  local ok, message = pcall(json.decode, line)
  if not ok or type(message) ~= "table" then
    text.warn("this is not luc's protocol; check vim.g.luc.command: " .. text.brief(line))
  elseif message.method == "event" and self.on_event then
    self.on_event(message.params)
  elseif not message.method then
    local id = message.id or 0
    local call = self.calls[id] or {}
    self.calls[id] = nil
    if message.error then
      text.warn(message.error.message)
      if call.failed then
        call.failed()
      end
    elseif call.done then
      call.done(message.result)
    end
  end
end

return Rpc

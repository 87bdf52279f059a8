-- The conversation as a buffer: lines that are final, and below them the reply being written.
local calls = require("luc.calls")
local pane = require("luc.pane")
local text = require("luc.text")

---@class luc.Transcript
---@field buffer integer
---@field private final integer How many lines are.
---@field private replied boolean The turn has had a message.assistant.
local Transcript = {}
Transcript.__index = Transcript

---@return luc.Transcript
function Transcript.new()
  local self = setmetatable({ buffer = pane.new("markdown"), final = 0, replied = false }, Transcript)
  vim.api.nvim_buf_set_name(self.buffer, "luc://session")
  return self
end

function Transcript:show()
  local window = pane.show(self.buffer, { split = "right", win = -1 })
  vim.wo[window][0].linebreak = true
  vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(self.buffer), 0 })
end

-- Only windows with the cursor on the last line follow the change.
---@private
---@param change fun()
function Transcript:edit(change)
  local last = vim.api.nvim_buf_line_count(self.buffer)
  local following = vim.tbl_filter(function(window)
    return vim.api.nvim_win_get_cursor(window)[1] == last
  end, vim.fn.win_findbuf(self.buffer))
  pane.edit(self.buffer, change)
  for _, window in ipairs(following) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(self.buffer), vim.v.maxcol })
  end
end

---@private
---@param paragraph? string
---@param prefix? string
function Transcript:add(paragraph, prefix)
  if not paragraph or paragraph == "" then
    return
  end
  local lines = vim.list_extend(text.lines(paragraph, prefix), { "" })
  self:edit(function()
    vim.api.nvim_buf_set_lines(self.buffer, self.final, self.final, true, lines)
  end)
  self.final = self.final + #lines
end

-- Drops the reply being written.
function Transcript:discard()
  self:edit(function()
    vim.api.nvim_buf_set_lines(self.buffer, self.final, -1, true, { "" })
  end)
end

-- Names the files of a change, or the first of many.
---@param data table As in files.changed.
---@return string?
local function changed(data)
  local paths = vim.tbl_map(function(change)
    return change.path
  end, data.changes or {})
  if #paths == 0 then
    return nil
  end
  local count = #paths > 1 and (" %d paths:"):format(#paths) or ""
  return text.brief(
    ("%schanged%s %s"):format(data.subagent_id and "a subagent " or "", count, table.concat(paths, ", "))
  )
end

---@param event luc.Event
function Transcript:apply(event)
  local kind, data = event.type, event.data
  if kind == "message.delta" and data.kind == "text" then
    self:edit(function()
      local lines = vim.api.nvim_buf_get_lines(self.buffer, -2, -1, true)[1] .. data.text
      vim.api.nvim_buf_set_lines(self.buffer, -2, -1, true, vim.split(lines, "\n", { plain = true }))
    end)
  elseif kind == "message.discarded" then
    self:discard()
  elseif kind == "message.assistant" then
    self.replied = true
    self:discard()
    self:add(data.text)
    self:add(table.concat(vim.tbl_map(calls.summary, data.tool_calls or {}), "\n"), "    ")
  elseif kind == "turn.started" then
    self.replied = false
    if data.input and vim.startswith(data.input.text, "/") then
      self:add(data.input.text, "> ")
    end
  elseif kind == "message.user" and data.origin == "user" then
    self:add(data.text, "> ")
  elseif kind == "input.queued" then
    self:add("queued: " .. text.brief(data.text), "    ")
  elseif kind == "tool.finished" and data.status ~= "ok" then
    self:add(text.brief(("%s %s: %s"):format(data.tool, data.status, data.content)), "    ")
  elseif kind == "tool.finished" then
    self:add(data.diff, "    ")
  elseif kind == "files.changed" then
    self:add(changed(data), "    ")
  elseif kind == "provider.retried" then
    self:add(text.brief("retrying: " .. data.error), "    ")
  elseif kind == "session.rewound" then
    self:add(("rewound to event %d"):format(data.to_seq), "    ")
  elseif kind == "note" then
    self:add(data.text, "    ")
  elseif kind == "turn.ended" then
    self:discard()
    if not self.replied then -- what a command printed
      self:add(data.text)
    end
    if data.status ~= "completed" then
      self:add(data.status .. (data.error and ": " .. data.error or ""), "    ")
    end
  end
end

return Transcript

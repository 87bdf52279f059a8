-- Text for buffers and messages. Neovim itself spells out control characters in a buffer.
local M = {}

---@param text string
---@param prefix? string Put before each line.
---@return string[]
function M.lines(text, prefix)
  local lines = vim.split((text:gsub("\n$", "")), "\n", { plain = true })
  for i, line in ipairs(lines) do
    lines[i] = (prefix or "") .. line
  end
  return lines
end

-- Returns text as one line.
---@param text string
---@return string
function M.line(text)
  return (text:gsub("[%z%c]+", " "))
end

-- Returns text as one short line.
---@param text string
---@return string
function M.brief(text)
  local line = M.line(text)
  local start = vim.fn.strcharpart(line, 0, 120)
  return start == line and line or start .. "…"
end

---@param message string
function M.warn(message)
  vim.notify("luc: " .. message, vim.log.levels.WARN)
end

return M

-- JSON whose long numbers keep their digits, which a Lua number would round.
local M = {}

-- The key of the table that stands for such a number. No tool's input has it.
local DIGITS = "\1digits"
-- vim.json.encode writes no more than this many digits.
local EXACT = 14

---@param number string
---@return string?
local function boxed(number)
  if #number > EXACT then
    return ('{"\\u0001digits":"%s"}'):format(number)
  end
end

-- Returns the position of the quote that ends the string which starts at `start`.
---@param source string
---@param start integer
---@return integer
local function string_end(source, start)
  local at = source:find('["\\]', start + 1)
  while at and source:sub(at, at) == "\\" do
    at = source:find('["\\]', at + 2)
  end
  return at or #source
end

-- Decodes a message. Its long numbers become tables, which only M.encode understands.
---@param source string
---@return any
function M.decode(source)
  local pieces, at = {}, 1
  while at <= #source do
    local start = source:find('"', at, true) or #source + 1
    local stop = string_end(source, start)
    table.insert(pieces, (source:sub(at, start - 1):gsub("%-?%d[%d.eE+-]*", boxed)))
    table.insert(pieces, source:sub(start, stop))
    at = stop + 1
  end
  return vim.json.decode(table.concat(pieces), { luanil = { object = true } })
end

-- Encodes a decoded value, for the user to read.
---@param value any
---@return string
function M.encode(value)
  local key = vim.pesc(vim.json.encode(DIGITS))
  return (vim.json.encode(value):gsub("{" .. key .. ':"([^"]*)"}', "%1"))
end

return M

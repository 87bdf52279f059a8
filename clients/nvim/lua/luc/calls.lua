-- What a tool call is about.
local text = require("luc.text")

---@class luc.Call
---@field tool string
---@field input table<string, any>

local M = {}

---@param input table<string, any> Of apply_patch.
---@return string[]
local function patched_files(input)
  local markers = { "Add File", "Update File", "Delete File", "Move to" }
  local folder = type(input.workdir) == "string" and input.workdir or ""
  local files = {}
  local seen = {}
  for line in vim.gsplit(type(input.input) == "string" and input.input or "", "\n", { plain = true }) do
    local marker, file = line:match("^%*%*%* ([%a ]+):(.*)$")
    if vim.list_contains(markers, marker) then
      file = vim.trim(file)
      if folder ~= "" and not vim.startswith(file, "/") and not vim.startswith(file, "~/") then
        file = vim.fs.joinpath(folder, file)
      end
      if not seen[file] then
        seen[file] = true
        table.insert(files, file)
      end
    end
  end
  return files
end

-- Returns the files that a call names, as it names them.
---@param call luc.Call
---@return string[]
function M.files(call)
  if call.tool == "apply_patch" then
    return patched_files(call.input)
  end
  local file = call.input.file_path or call.input.notebook_path
  return type(file) == "string" and { file } or {}
end

-- Returns a call in one short line.
---@param call luc.Call
---@return string
function M.summary(call)
  local input = call.input
  local files = M.files(call)
  local subject = input.command or input.pattern or files[1] and table.concat(files, ", ")
  subject = subject or input.url or input.description
  return text.brief(type(subject) == "string" and call.tool .. " " .. subject or call.tool)
end

return M

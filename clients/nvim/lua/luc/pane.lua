-- Read-only buffers for text that is not the user's, and their windows.
local M = {}

---@param filetype string
---@return integer buffer
function M.new(filetype)
  local buffer = vim.api.nvim_create_buf(false, true)
  local options = vim.bo[buffer]
  options.modeline, options.modifiable, options.undolevels, options.filetype = false, false, -1, filetype
  return buffer
end

-- Calls change while the buffer can be changed.
---@param buffer integer
---@param change fun()
function M.edit(buffer, change)
  vim.bo[buffer].modifiable = true
  change()
  vim.bo[buffer].modifiable = false
end

-- Returns a buffer that holds some lines, and is gone once no window shows it.
---@param name string
---@param filetype string
---@param lines string[]
---@return integer buffer
function M.with_lines(name, filetype, lines)
  local buffer = M.new(filetype)
  vim.bo[buffer].bufhidden = "wipe"
  pcall(vim.api.nvim_buf_set_name, buffer, name) -- An earlier one may still have the name.
  M.edit(buffer, function()
    vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  end)
  return buffer
end

-- Sets the line above the buffer's windows.
---@param buffer integer
---@param title string
function M.title(buffer, title)
  vim.b[buffer].luc_title = title
  vim.cmd("redrawstatus!")
end

-- Returns the buffer's window in this tab, or opens one, which does not take the focus.
---@param buffer integer
---@param place vim.api.keyset.win_config
---@return integer window
function M.show(buffer, place)
  local window = vim.fn.bufwinid(buffer)
  if window == -1 then
    window = vim.api.nvim_open_win(buffer, false, place)
    local options = vim.wo[window][0]
    options.winbar = "%{get(b:, 'luc_title', '')}"
    options.wrap, options.foldenable, options.conceallevel = true, false, 0 -- so that nothing is hidden
    options.number, options.relativenumber, options.spell, options.diff = false, false, false, false
    options.scrollbind, options.cursorbind = false, false
  end
  return window
end

---@param buffer integer
function M.remove(buffer)
  if vim.api.nvim_buf_is_valid(buffer) then
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
end

return M

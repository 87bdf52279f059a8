-- What a turn or a session has changed, as one patch in a window.
local cmdwin = require("luc.cmdwin")
local pane = require("luc.pane")
local text = require("luc.text")

---@class luc.Place
---@field file string
---@field line integer

local M = {}

---@type integer?
local buffer

-- Returns what to say of something that undo cannot take back.
---@param uncovered { path: string?, why: string }
---@return string
function M.uncovered(uncovered)
  return text.line("Not covered: " .. (uncovered.path and uncovered.path .. ": " or "") .. uncovered.why)
end

-- Returns the words that name the calls that a file is charged to.
---@param authors? { what: string }[]
---@return string
function M.authors(authors)
  local names = {}
  for _, author in ipairs(authors or {}) do
    if not vim.list_contains(names, author.what) then
      table.insert(names, author.what)
    end
  end
  return #names > 0 and ", by " .. table.concat(names, "; ") or ""
end

-- Returns the lines of the window, and for each the place in a file that it stands for.
---@param diff table The result of session/diff, with all its pages.
---@return string[] lines
---@return table<integer, luc.Place> places
local function layout(diff)
  local lines = {}
  local places = {}
  ---@param line string
  ---@param path? string
  ---@param number? integer
  local function add(line, path, number)
    table.insert(lines, line)
    if path then
      local file = vim.startswith(path, "/") and path or diff.workspace .. "/" .. path
      places[#lines] = { file = file, line = math.max(number or 1, 1) }
    end
  end

  for _, file in ipairs(diff.files) do
    local name = file.old_path and file.old_path .. " → " .. file.path or file.path
    local size = file.binary and "binary" or ("+%d -%d"):format(file.added, file.removed)
    size = file.withheld and "not shown: " .. file.withheld or size
    add(text.line(("# %s %s (%s)%s"):format(file.status, name, size, M.authors(file.authors))), file.path)
  end
  for _, uncovered in ipairs(diff.uncovered or {}) do
    add("# " .. M.uncovered(uncovered))
  end
  add("")
  for _, file in ipairs(diff.files) do
    local number = nil
    for _, line in ipairs(file.patch and text.lines(file.patch) or {}) do
      if file.binary and line == "GIT binary patch" then
        add("Binary files differ", file.path)
        break
      end
      number = tonumber(line:match("^@@ %S+ %+(%d+)") or "") or number
      add(line, file.path, number)
      if number and line:match("^[ +]") then
        number = number + 1
      end
    end
  end
  return lines, places
end

-- Opens a file in the window that the user came from, unless that is one of luc's.
---@param place? luc.Place
local function visit(place)
  if not place then
    return
  end
  if vim.fn.filereadable(place.file) == 0 then
    text.warn(text.brief(place.file) .. " is not a file on this machine now")
    return
  end
  vim.cmd.wincmd("p")
  if vim.bo.buftype ~= "" then
    vim.cmd.split()
  end
  local target = vim.fn.bufadd(place.file)
  if not vim.api.nvim_buf_is_loaded(target) then
    local modeline = vim.go.modeline
    vim.go.modeline = false -- The model may have written a modeline.
    pcall(vim.fn.bufload, target)
    vim.go.modeline = modeline
  end
  vim.bo[target].buflisted = true
  vim.cmd("hide buffer " .. target)
  vim.api.nvim_win_set_cursor(0, { math.min(place.line, vim.api.nvim_buf_line_count(target)), 0 })
end

-- Closes the window, whose patch is out of date after an undo or in another session.
function M.close()
  if buffer and not cmdwin.postpones("diff", M.close) then
    pane.remove(buffer)
    buffer = nil
  end
end

---@param diff table
---@param scope string
local function show(diff, scope)
  local function again()
    show(diff, scope)
  end
  if cmdwin.postpones("diff", again) then
    return
  end
  M.close()
  if #diff.files == 0 and not diff.uncovered then
    text.warn("no changes in " .. scope)
    return
  end
  local lines, places = layout(diff)
  buffer = pane.with_lines("luc://diff", "diff", lines)
  vim.keymap.set("n", "q", M.close, { buffer = buffer, nowait = true })
  vim.keymap.set("n", "<CR>", function()
    visit(places[vim.fn.line(".")])
  end, { buffer = buffer })
  pane.title(buffer, ("luc: the changes of %s.  Enter: go there  q: close"):format(scope))
  vim.api.nvim_set_current_win(pane.show(buffer, { split = "below", win = -1 }))
end

-- Fetches the changes, however many pages they fill, and shows them.
---@param session luc.Session
---@param whole boolean The session's, and not only the last turn's.
function M.open(session, whole)
  local diff = { files = {} }
  ---@param cursor? string
  local function fetch(cursor)
    session:call("session/diff", { turn_id = not whole and "last" or nil, cursor = cursor }, function(page)
      diff.workspace = page.workspace
      diff.uncovered = diff.uncovered or page.uncovered
      vim.list_extend(diff.files, page.files)
      if page.next_cursor then
        fetch(page.next_cursor)
      else
        show(diff, whole and "the session" or "the last turn")
      end
    end)
  end
  fetch()
end

return M

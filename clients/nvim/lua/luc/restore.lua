-- Undo and redo: a preview, a question, and then the call itself.
local buffers = require("luc.buffers")
local cmdwin = require("luc.cmdwin")
local diff = require("luc.diff")
local pane = require("luc.pane")
local text = require("luc.text")

---@alias luc.Verb "undo"|"redo"

---@class luc.Choice
---@field label string
---@field cancels? boolean
---@field on_conflict? "skip"|"force"

local M = {}

local EFFECTS = { added = "bring back", deleted = "remove", modified = "restore", renamed = "move back" }

---@param plan table The result of a dry run.
---@param cwd string
---@return string[]
local function preview(plan, cwd)
  local lines = {}
  if plan.prompt then
    table.insert(lines, "> " .. text.brief(plan.prompt))
  end
  -- The warnings come first, since the window may be too small for every file.
  for _, file in ipairs(plan.conflicts or {}) do
    table.insert(lines, text.line(("Conflict: %s: %s"):format(file.path, file.why or "it was changed since")))
  end
  vim.list_extend(lines, vim.tbl_map(diff.uncovered, plan.uncovered or {}))
  for _, file in ipairs(plan.files) do
    local line = ("%s %s"):format(EFFECTS[file.status] or file.status, file.path)
    if file.merged then
      line = line .. " (later changes stay)"
    end
    if buffers.unsaved(file.path, cwd) then
      line = line .. " (your unsaved changes stay in the buffer)"
    end
    table.insert(lines, text.line(line .. diff.authors(file.authors)))
  end
  if #plan.files == 0 and not plan.conflicts then
    table.insert(lines, "No file changes.")
  end
  return lines
end

---@param verb luc.Verb
---@param plan table
---@return luc.Choice[]
local function choices(verb, plan)
  local name = verb == "undo" and "Undo" or "Redo"
  local cancel = { label = "Cancel", cancels = true }
  if not plan.conflicts then
    return { { label = name }, cancel }
  end
  return {
    { label = name .. ", but leave the files with conflicts", on_conflict = "skip" },
    { label = name .. ", and overwrite the files with conflicts", on_conflict = "force" },
    cancel,
  }
end

---@param verb luc.Verb
---@param result table
local function report(verb, result)
  if not result.done then
    text.warn(
      ("a file has changed meanwhile, so the %s changed nothing; run it again to see the conflict"):format(verb)
    )
    return
  end
  diff.close()
  buffers.refresh()
  if result.prompt and not result.prompt:find("[%z%c]") then
    vim.fn.histadd(":", "Luc " .. result.prompt)
  end
  for _, uncovered in ipairs(result.uncovered or {}) do
    text.warn(diff.uncovered(uncovered))
  end
  for _, failed in ipairs(result.failed or {}) do
    text.warn(text.line(("the %s could not restore %s: %s"):format(verb, failed.path or "a file", failed.why)))
  end
  if result.failed then
    return
  end
  vim.notify(("luc: the %s changed %d %s"):format(verb, #result.files, #result.files == 1 and "file" or "files"))
end

---@param session luc.Session
---@param verb luc.Verb
---@param plan table
local function ask(session, verb, plan)
  local steps = session.steps
  local lines = preview(plan, session.cwd)
  local buffer = pane.with_lines("luc://" .. verb, "", lines)
  pane.title(buffer, ("luc: what the %s would do"):format(verb))
  local height = math.min(#lines + 2, math.floor(vim.o.lines * 2 / 3))
  local window = pane.show(buffer, { split = "above", win = -1, height = height })
  vim.wo[window][0].wrap = false -- A long command must not push files out of view.
  vim.cmd.redraw()
  vim.ui.select(choices(verb, plan), {
    prompt = ("luc %s (files: %d, conflicts: %d)"):format(verb, #plan.files, #(plan.conflicts or {})),
    format_item = function(choice)
      return choice.label
    end,
  }, function(choice)
    pane.remove(buffer)
    if not choice or choice.cancels then
      return
    end
    -- Events wait while Neovim asks. They have all been applied once the daemon has answered a later call.
    session:call("session/get", {}, function()
      if session.steps ~= steps then
        text.warn(("the session has moved on, so the %s changed nothing; run it again"):format(verb))
        return
      end
      session:call("session/" .. verb, { on_conflict = choice.on_conflict }, function(result)
        report(verb, result)
      end)
    end)
  end)
end

---@param session luc.Session
---@param verb luc.Verb
function M.start(session, verb)
  local function again()
    M.start(session, verb)
  end
  session:call("session/" .. verb, { dry_run = true }, function(plan)
    if not cmdwin.postpones("restore", again) then
      ask(session, verb, plan)
    end
  end)
end

return M

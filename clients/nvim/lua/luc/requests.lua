-- How approvals, questions and dialogs are shown, and what their keys send.
local buffers = require("luc.buffers")
local calls = require("luc.calls")
local json = require("luc.json")
local text = require("luc.text")

---@class luc.Key
---@field key string
---@field label string
---@field run fun()

---@class luc.Request
---@field id string
---@field lines string[]
---@field filetype string
---@field keys luc.Key[]

local M = {}

---@param headline string
---@param data table
---@return string[]
local function heading(headline, data)
  return text.lines((data.subagent_id and "A subagent's " or "") .. headline)
end

-- Returns every field of a call's input, with strings as they are.
---@param input table<string, any>
---@return string[]
local function fields(input)
  local lines = {}
  for name, value in vim.spairs(input) do
    vim.list_extend(lines, text.lines(name .. ":"))
    vim.list_extend(lines, text.lines(type(value) == "string" and value or json.encode(value), "  "))
  end
  return lines
end

---@param rpc luc.Rpc
---@param data table As in approval.requested.
---@param cwd string
---@return luc.Request
function M.approval(rpc, data, cwd)
  ---@param params table
  local function answer(params)
    rpc:call("approval/answer", vim.tbl_extend("error", params, { approval_id = data.approval_id }))
  end
  local function allow()
    answer({ decision = "allow" })
  end
  local function remember()
    answer({ decision = "allow", remember = "session" })
  end
  local function deny()
    vim.ui.input({ prompt = "Why not? (optional) " }, function(reason)
      if reason then
        answer({ decision = "deny", reason = reason })
      end
    end)
  end

  local lines = heading(("%s needs approval: %s"):format(data.tool, data.reason), data)
  local keys = { { key = "y", label = "allow", run = allow }, { key = "n", label = "deny", run = deny } }
  local files = data.preview and calls.files(data) or {}
  for _, file in ipairs(files) do
    if buffers.unsaved(file, cwd) then
      local warning = "You have unsaved changes in %s. They stay in the buffer; this changes what is on disk."
      table.insert(lines, warning:format(#files == 1 and "this file" or text.brief(file)))
    end
  end
  table.insert(lines, "")
  vim.list_extend(lines, data.preview and text.lines(data.preview) or fields(data.input))
  if #data.suggested_rules > 0 then
    vim.list_extend(lines, { "", "`a` also allows, for this session:" })
    vim.list_extend(lines, text.lines(table.concat(data.suggested_rules, "\n"), "  "))
    table.insert(keys, 2, { key = "a", label = "allow and remember", run = remember })
  end
  return { id = data.approval_id, lines = lines, filetype = data.preview and "diff" or "", keys = keys }
end

-- Turns the numbers of options into their labels. Anything else is the user's own answer.
---@param typed string
---@param question table
---@return string
local function chosen(typed, question)
  local labels = {}
  for word in typed:gmatch("[^%s,]+") do
    local option = (question.options or {})[tonumber(word) or 0]
    if not option or (#labels > 0 and not question.multi_select) then
      return typed
    end
    table.insert(labels, option.label)
  end
  return table.concat(labels, ", ")
end

---@param rpc luc.Rpc
---@param data table As in question.asked.
---@return luc.Request
function M.question(rpc, data)
  ---@param answers? string[]
  local function answer(answers)
    rpc:call("question/answer", { question_id = data.question_id, answers = answers })
  end
  ---@param answers? string[] Those given so far.
  local function ask(answers)
    answers = answers or {}
    local question = data.questions[#answers + 1]
    if not question then
      answer(answers)
      return
    end
    local hint = not question.options and "" or question.multi_select and " (numbers or text)" or " (a number or text)"
    vim.ui.input({ prompt = ("Answer %d%s: "):format(#answers + 1, hint) }, function(typed)
      if typed then
        ask(vim.list_extend(answers, { chosen(typed, question) }))
      end
    end)
  end

  local lines = {}
  for i, question in ipairs(data.questions) do
    vim.list_extend(lines, heading(("Question %d: %s"):format(i, question.question), data))
    for n, option in ipairs(question.options or {}) do
      local detail = option.description and ": " .. option.description or ""
      vim.list_extend(lines, text.lines(("%d. %s%s"):format(n, option.label, detail), "  "))
    end
  end
  local keys = { { key = "a", label = "answer", run = ask }, { key = "n", label = "dismiss", run = answer } }
  return { id = data.question_id, lines = lines, filetype = "", keys = keys }
end

---@param rpc luc.Rpc
---@param data table As in action.requested.
---@return luc.Request? request None if the action is no dialog.
function M.dialog(rpc, data)
  local action = data.action
  if action.kind ~= "modal.open" and action.kind ~= "confirm.request" then
    return nil
  end
  ---@param choice? string
  ---@param input? string
  local function answer(choice, input)
    rpc:call("action/answer", { action_id = data.action_id, choice_id = choice, input = input })
  end
  ---@param option? table
  local function choose(option)
    if option and action.input and action.input.enabled then
      vim.ui.input({ prompt = "Text: " }, function(typed)
        if typed then
          answer(option.id, typed)
        end
      end)
    elseif option then
      answer(option.id)
    end
  end
  local function ask()
    vim.ui.select(action.options or {}, {
      format_item = function(option)
        return text.brief(option.label or option.id)
      end,
    }, choose)
  end

  local lines = text.lines(("%s asks: %s\n%s"):format(data.by, action.title or "", action.body or ""))
  local keys = { { key = "a", label = "answer", run = ask }, { key = "n", label = "dismiss", run = answer } }
  return { id = data.action_id, lines = lines, filetype = "", keys = keys }
end

return M

local NEEDED = "0.10.1"

local command = vim.api.nvim_create_user_command

if vim.fn.has("nvim-" .. NEEDED) == 0 then
  local complaint = ("luc: this plugin needs Neovim %s or later; upgrade Neovim"):format(NEEDED)
  for _, name in ipairs({ "Luc", "LucAnswer", "LucCancel", "LucDiff", "LucUndo", "LucRedo", "LucAttach", "LucNew" }) do
    vim.cmd(("command! -nargs=* -range %s echoerr '%s'"):format(name, complaint))
  end
  return
end

command("Luc", function(call)
  require("luc").prompt(call.args, call.range > 0 and { call.line1, call.line2 } or nil)
end, { nargs = "?", range = true, desc = "Send a prompt with the lines in the range, or show the session" })

command("LucAnswer", function()
  require("luc").answer()
end, { desc = "Go to the approval or question that waits" })

command("LucCancel", function()
  require("luc").cancel()
end, { desc = "Stop the running turn" })

command("LucDiff", function(call)
  require("luc").diff(call.args)
end, {
  nargs = "?",
  complete = function(typed)
    return vim.tbl_filter(function(scope)
      return vim.startswith(scope, typed)
    end, { "turn", "session" })
  end,
  desc = "Show what the last turn, or the session, has changed",
})

command("LucUndo", function()
  require("luc").restore("undo")
end, { desc = "Take back the last turn, after a preview" })

command("LucRedo", function()
  require("luc").restore("redo")
end, { desc = "Take back the last undo, after a preview" })

command("LucAttach", function(call)
  require("luc").attach(call.args)
end, { nargs = "?", desc = "Join a session by id or name, or pick one" })

command("LucNew", function()
  require("luc").new()
end, { desc = "Start a session in the current directory" })

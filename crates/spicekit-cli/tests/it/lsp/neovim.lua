-- Edits two buffers as a user would, saves neither, and prints what Neovim shows.

---@param path string
---@return integer buffer
local function edit(path)
  vim.cmd.edit(path)
  return vim.api.nvim_get_current_buf()
end

local provider = edit('src/clock.rs')
local consumer = edit('src/report.rs')

---@param code string? The consumer's only diagnostic, or nil for none.
---@return vim.Diagnostic
local function wait_for(code)
  local shown = {} ---@type vim.Diagnostic[]
  local is_shown = vim.wait(300000, function()
    shown = vim.diagnostic.get(consumer)
    return #shown <= 1 and (shown[1] or {}).code == code
  end)
  assert(is_shown, ('expected %s, and got %s'):format(code, vim.inspect(shown)))
  return shown[1]
end

---@param step string
---@param found vim.Diagnostic
local function tell(step, found)
  local text = vim.api.nvim_buf_get_text(consumer, found.lnum, found.col, found.end_lnum, found.end_col, {})
  io.stdout:write(('%s: %s at %s\n'):format(step, found.code, text[1]))
end

vim.api.nvim_buf_set_lines(provider, 2, -1, true, {})
tell('without a provider', wait_for('spice.graph.missing-dependency'))

vim.api.nvim_buf_set_lines(provider, 2, -1, true, {
  '#[bean]',
  'pub fn wall() -> Clock { Clock }',
  '/* 🦀 */ #[bean]',
  'pub fn steady() -> Clock { Clock }',
})
local ambiguity = wait_for('spice.graph.ambiguous-dependency')
tell('with two', ambiguity)

vim.api.nvim_win_set_cursor(0, { ambiguity.lnum + 1, ambiguity.col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title == 'make `steady` primary'
  end,
})
wait_for(nil)
io.stdout:write(('mended: %s\n'):format(vim.api.nvim_buf_get_lines(provider, 4, 5, true)[1]))

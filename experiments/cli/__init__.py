"""The `zepo` and `frm` commands, and the grid's."""

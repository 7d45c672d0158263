"""From changed notes and entry files to a consistent bank. The hooks and every command that writes share it."""

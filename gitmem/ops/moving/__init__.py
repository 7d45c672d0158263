"""`import` and `export`: moving a memory in from a `bank/state.json`, and out again."""

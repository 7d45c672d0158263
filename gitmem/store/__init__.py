"""The workspace on disk, and the SQLite tables that are derived from it."""

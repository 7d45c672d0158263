"""Entries, notes and their rules. Nothing here does I/O."""

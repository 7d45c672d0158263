"""Deciding which statements are worth an entry."""

"""The search index over the working tree."""

"""`forget`: choosing the entries, removing them, clearing the caches, and finding what still holds their text."""

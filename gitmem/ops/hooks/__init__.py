"""What happens in `git commit`: entries go into the index before it, and into the working tree after it."""

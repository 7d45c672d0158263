"""Three clones of one workspace do random things on real git, and must end in agreement. docs/sync.md has the rules."""

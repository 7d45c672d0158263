"""Everything that runs git or touches its directory."""

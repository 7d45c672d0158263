"""Language models: an OpenAI-compatible endpoint, or a command."""

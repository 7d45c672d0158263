"""Training the offline extractor's models. Nothing here is installed."""

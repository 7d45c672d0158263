"""Embedding and reranking models that run on this machine's CPU. They need the `vectors` extra."""

"""`doctor`: one module for each part that it checks, and `rounds.py`, which runs them."""

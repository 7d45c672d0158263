"""The command line and the hook entry point: parse, call, print."""

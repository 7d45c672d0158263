"""The command line and the hook entry point: parse, call, print."""

import gc

# A run is mostly imports, which make many objects and no garbage: at the default, collecting is a tenth of it.
gc.set_threshold(200_000)

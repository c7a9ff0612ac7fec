"""Serves one function: `ROLE FILE:NAME [SETUP_FILE:NAME]`."""

import os
import sys

if __name__ == "__main__":
    # The host's own copy of the SDK serves, whatever the environment holds under that name.
    sys.path[0] = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
    from metewand._functions.roles import serve_function

    del sys.path[0]
    role, *references = sys.argv[1:]
    # A module that parses its command line finds that of a script without arguments.
    sys.argv[:] = [references[0].rpartition(":")[0]]
    serve_function(role, *references)

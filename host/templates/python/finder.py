"""Stands on PYTHONPATH in place of the SDK, and hands over to the first real copy.

PYTHONPATH comes before a worker's own environment, whose copy must win over the host's.
"""

import importlib
import importlib.util
import os
import sys

here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != here]
del sys.modules[__name__]
found = importlib.util.find_spec(__name__)
if found is None or found.origin is None:
    sys.path.append(os.path.join(os.path.dirname(here), "python"))
importlib.import_module(__name__)

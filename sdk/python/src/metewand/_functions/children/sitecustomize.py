"""Runs as each Python starts that a dataset or an evaluator has started, such as those of a
`forkserver` pool, and has it tell the host of the files that it reads."""

import contextlib
import importlib
import os
import sys
from importlib.machinery import SourceFileLoader

here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != here]
if sys.hexversion >= 0x030A0000 and "METEWAND_INPUTS" in os.environ:
    # Not imported, as this Python may have another copy of the package, or be too old for it.
    module = type(sys)("inputs")
    module.__file__ = os.path.join(os.path.dirname(here), "inputs.py")
    SourceFileLoader(module.__name__, module.__file__).exec_module(module)
    inputs = module.Inputs(os.environ["METEWAND_INPUTS"])
    inputs.watch_imports()
    inputs.watch_files()

# This module hides any other of its name, such as the one that Debian installs.
ours = sys.modules.pop(__name__)
with contextlib.suppress(ImportError):
    importlib.import_module(__name__)
sys.modules.setdefault(__name__, ours)

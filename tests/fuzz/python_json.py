"""Any bytes are refused by the Python SDK, or read as a value that its canonical form keeps."""

import sys

import atheris

with atheris.instrument_imports(include=["metewand"]):
    import metewand


def read(text):
    try:
        value = metewand.parse_json(text)
    except metewand.JsonError:
        return
    assert metewand.parse_json(metewand.canonical_bytes(value)) == value


atheris.Setup(sys.argv, read)
atheris.Fuzz()

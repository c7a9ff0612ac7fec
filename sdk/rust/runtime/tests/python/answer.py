"""Gives the canonical form, or the refusal's code, for each line of hex on standard input."""

import json
import sys

from metewand import JsonError, canonical_bytes, parse_json

# The standard parser is lax, so what it reads puts the writer's own checks to work.
read = {"parse": parse_json, "write": json.loads}[sys.argv[1]]
for line in sys.stdin:
    try:
        value = read(bytes.fromhex(line))
    except JsonError as error:
        print("!" + error.code)
        continue
    try:
        sys.stdout.write(canonical_bytes(value).decode() + "\n")
    except JsonError as error:
        if read is parse_json:
            raise
        print("!" + error.code)

"""Builds the one-module package `tiny` without a network. Its version is in `tiny.py`."""

import runpy
import zipfile


def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    version = runpy.run_path("tiny.py")["VERSION"]
    name, info = f"tiny-{version}-py3-none-any.whl", f"tiny-{version}.dist-info"
    with zipfile.ZipFile(f"{wheel_directory}/{name}", "w") as wheel:
        wheel.write("tiny.py")
        wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: tiny\nVersion: {version}")
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    return name

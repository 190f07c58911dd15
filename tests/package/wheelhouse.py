"""Stands in for PyPI in an isolated build, with wheels of what pyproject.toml requires.

NVIDIA's are simulated, by dividing a toolkit's headers as they do. The others are packed from this Python's packages.

usage: wheelhouse.py CUDA_HEADERS OUTPUT
"""

import shutil
import sys
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path

NVIDIA_WHEELS = {"cuda_cupti": "12.9.79", "cuda_nvcc": "12.9.86", "cuda_runtime": "12.9.79", "nvtx": "12.9.79"}
BACKEND = ("scikit_build_core", "packaging", "pathspec")


def component_of(name):
    if name.startswith(("cupti", "generated_", "nvperf_")):
        return "cuda_cupti"
    return {"nvtx3": "nvtx", "crt": "cuda_nvcc"}.get(name, "cuda_runtime")


def lay_out_headers(headers, packages):
    for path in [*headers.glob("*.h"), headers / "crt", headers / "nvtx3"]:
        include = packages / "nvidia" / component_of(path.name) / "include"
        include.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if path.is_dir() else shutil.copy)(path, include / path.name)


def pack(output, name, version, packages, directory, texts):
    texts = {"WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", "RECORD": "", **texts}
    with zipfile.ZipFile(output / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        for path in (packages / directory).rglob("*"):
            if path.is_file() and path.suffix != ".pyc":
                wheel.write(path, path.relative_to(packages))
        for file, text in texts.items():
            wheel.writestr(f"{name}-{version}.dist-info/{file}", text)


def main(headers, output):
    output.mkdir(parents=True)
    for name in BACKEND:
        installed = metadata.distribution(name)
        texts = {file: installed.read_text(file) or "" for file in ("METADATA", "entry_points.txt")}
        pack(output, name, installed.version, installed.locate_file(""), name, texts)
    with tempfile.TemporaryDirectory() as packages:
        lay_out_headers(headers, Path(packages))
        for component, version in NVIDIA_WHEELS.items():
            name = f"nvidia_{component}_cu12"
            texts = {"METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"}
            pack(output, name, version, Path(packages), f"nvidia/{component}", texts)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))

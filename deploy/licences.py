"""Prints the licences of the third-party crates in the binary and in the components that it embeds.

Run it in the repository's root. It needs Cargo, and Python 3.9 or later.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

Package = dict[str, Any]

# Each target, and the folders of the workspace's crates that are shipped for it.
SHIPPED = {
    "host-tuple": ["host/cli"],
    "wasm32-unknown-unknown": ["policies", "adapters", "examples/policies/protected-files"],
}
CONSOLE_LIBRARY = "@preact/signals-core"
LICENCE_NAME = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
SOURCE_SUFFIXES = {".c", ".h", ".py", ".rs", ".sh", ".toml", ".yaml", ".yml"}
RULE = "=" * 80


def dependencies(target: str, folders: list[str]) -> list[Package]:
    """The third-party crates under those in the folders, without build and test dependencies."""
    command = [
        "cargo",
        "metadata",
        "--locked",
        "--format-version",
        "1",
        "--filter-platform",
        target,
    ]
    metadata = json.loads(subprocess.check_output(command))
    packages = {package["id"]: package for package in metadata["packages"]}
    edges = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    roots = [Path(metadata["workspace_root"], folder) for folder in folders]
    members = metadata["workspace_members"]
    waiting = [
        it for it in members if any(map(Path(packages[it]["manifest_path"]).is_relative_to, roots))
    ]
    found = set()
    while waiting:
        if (crate := waiting.pop()) not in found:
            found.add(crate)
            waiting += [
                edge["pkg"]
                for edge in edges[crate]
                if any(it["kind"] is None for it in edge["dep_kinds"])
            ]
    return [packages[crate] for crate in found.difference(members)]


def licence_files(package: Package) -> dict[str, str]:
    """Each text by its path in the crate. Inner folders hold the terms of vendored code."""
    folder = Path(package["manifest_path"]).parent
    paths = {
        path
        for path in folder.rglob("*")
        if LICENCE_NAME.match(path.name) or path.parent.name == "LICENSES"
    }
    paths = {path for path in paths if path.is_file() and path.suffix not in SOURCE_SUFFIXES}
    if package["license_file"]:
        paths.add(folder / package["license_file"])
    return {
        str(path.relative_to(folder)): path.read_text("utf-8", "replace").strip("\n")
        for path in sorted(paths)
    }


def main() -> None:
    shipped = (
        package for target, folders in SHIPPED.items() for package in dependencies(target, folders)
    )
    crates = {f"{package['name']} {package['version']}": package for package in shipped}
    lines = [
        "Checkrein uses these third-party crates. Their licence files follow, each text once.",
        "",
    ]
    holders = defaultdict(list)
    for name, package in sorted(crates.items()):
        files = licence_files(package)
        if not files and not package["license"]:
            sys.exit(f"{name} states no licence. Find out its terms, or remove it.")
        lines.append(f"{name}: {package['license'] or 'see its files'}")
        if not files:
            authors = ", ".join(package["authors"]) or "not named"
            source = package["repository"] or "crates.io"
            lines.append(f"  It has no licence file. Authors: {authors}. Source: {source}")
        for path, text in files.items():
            holders[text].append(f"{name}, {path}")
    lines.append(f"The console also holds {CONSOLE_LIBRARY}: MIT")
    holders[Path("host/server/console/vendor/LICENSE").read_text()].append(CONSOLE_LIBRARY)
    for text, names in holders.items():
        lines += ["", RULE, *names, RULE, "", text]
    sys.stdout.buffer.write("\n".join([*lines, ""]).encode())


if __name__ == "__main__":
    main()

"""The licences of everything that is linked into a platform's program, as one text."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

import program
from platforms import Platform

# A package of `cargo metadata`.
Crate = dict[str, Any]

PREFACE = """The eventpact program contains the software below. Where a part offers a choice of licences, it is used under
a permissive one. The texts are all those that come with each part's source, so some cover files that are not compiled.
"""
LICENCE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
SOURCE_CODE = {".c", ".h", ".py", ".rs", ".sh"}


def linked_crates(platform: Platform, crates: list[Crate], root: Path, work: Path) -> list[Crate]:
    tree = ["cargo", "tree", "--locked", "--package=eventpact", "--edges=normal,no-proc-macro", "--prefix=none"]
    tree += ["--target", platform.rust, *program.features(platform)]
    lines = subprocess.check_output(tree, cwd=root, env=program.environment(root, work), text=True).splitlines()
    linked = {tuple(line.split()[:2]) for line in lines}
    return [it for it in crates if it["source"] and (it["name"], f"v{it['version']}") in linked]


def files_in(folder: Path) -> list[Path]:
    """At any depth, since a crate may hold a C library."""
    files = (file for file in folder.rglob("*") if LICENCE.match(file.name) and file.suffix not in SOURCE_CODE)
    return sorted(file for file in files if file.is_file())


def collect(platform: Platform, crates: list[Crate], openssl: Path, root: Path, work: Path) -> str:
    rust = Path(program.rustc("sysroot")) / "share/doc/rust/licenses"
    parts = {
        "Rust's standard library (MIT OR Apache-2.0)": [rust / "MIT.txt", rust / "Apache-2.0.txt"],
        "Zig's compiler runtime (MIT)": [program.ZIG / "LICENSE"],
        "libunwind (Apache-2.0 WITH LLVM-exception)": [program.ZIG / "lib/libunwind/LICENSE.TXT"],
    }
    if platform.npm_os == "win32":
        parts["The MinGW-w64 runtime (ZPL-2.1)"] = [program.ZIG / "lib/libc/mingw/COPYING"]
    if platform.openssl:
        parts["OpenSSL (Apache-2.0)"] = [openssl / "LICENSE.txt"]
    for crate in linked_crates(platform, crates, root, work):
        parts[f"{crate['name']} {crate['version']} ({crate['license']})"] = files_in(Path(crate["manifest_path"]).parent)

    # Most parts share a few texts.
    users: dict[str, dict[str, None]] = defaultdict(dict)
    for part, files in parts.items():
        texts = [file.read_text("utf-8", "replace").strip() for file in files]
        for text in texts or ["The source names its licence, as above, and holds no text of it."]:
            users[text][part] = None
    sections = ("\n".join(["=" * 100, *names, "-" * 100, text, ""]) for text, names in users.items())
    return "\n".join([PREFACE, *sections])

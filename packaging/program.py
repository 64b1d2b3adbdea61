"""Compiles the program for one platform. maturin does it, so the result is a wheel, from which the other packages take it."""

import os
import subprocess
from pathlib import Path

import openssl
import ziglang  # type: ignore[import-not-found]
from platforms import Platform

ZIG = Path(ziglang.__file__).parent


def rustc(fact: str) -> str:
    return subprocess.check_output(["rustc", "--print", fact], text=True).strip()


def features(platform: Platform) -> list[str]:
    return [] if platform.openssl else ["--no-default-features", "--features", "container,db,publish"]


def private_paths(root: Path) -> dict[str, str]:
    """The folders of this machine that compilers would write into the program, and what stands for each."""
    cargo = os.environ.get("CARGO_HOME") or Path.home() / ".cargo"
    return {str(root): "eventpact", str(cargo): "cargo", rustc("sysroot"): "rust"}


def environment(root: Path, work: Path) -> dict[str, str]:
    paths = private_paths(root).items()
    return os.environ | {
        "PATH": os.pathsep.join([str(work / "tools/bin"), str(ZIG), os.environ["PATH"]]),
        "CARGO_TARGET_DIR": str(work / "cargo"),
        "CARGO_INCREMENTAL": "0",
        "CARGO_ENCODED_RUSTFLAGS": "\x1f".join(["--cfg=eventpact_packaging", *(f"--remap-path-prefix={a}={b}" for a, b in paths)]),
        "CARGO_ZIGBUILD_ZIG_PATH": str(ZIG / "zig"),
        "CARGO_ZIGBUILD_CACHE_DIR": str(work / "zigbuild"),
        "ZIG_GLOBAL_CACHE_DIR": str(work / "zig"),
        "ZIG_LOCAL_CACHE_DIR": str(work / "zig"),
        "CFLAGS": " ".join(["-g0", *(f"-ffile-prefix-map={a}={b}" for a, b in paths)]),
        # No library of this machine may be linked.
        "PKG_CONFIG_LIBDIR": str(work / "no-libraries"),
    }


def build(platform: Platform, profile: str, openssl_source: Path, project: Path, root: Path, work: Path) -> Path:
    """The wheel. `project` is a folder with the pyproject.toml."""
    env = environment(root, work)
    subprocess.run(["rustup", "target", "add", platform.rust], check=True)
    if platform.openssl:
        library = openssl.build(openssl_source, platform, work, env)
        env |= {"OPENSSL_DIR": str(library), "OPENSSL_ROOT_DIR": str(library), "OPENSSL_STATIC": "1"}
    command = ["maturin", "build", "--locked", "--zig", "--target", platform.rust, "--profile", profile, *features(platform)]
    if platform.npm_os == "linux":
        command += ["--compatibility", "manylinux2014", "--auditwheel", "check"]
    if platform.npm_os == "linux" and profile == "dist":
        # It never unwinds, and has no symbols for a backtrace. Other systems need the tables.
        env["CARGO_ENCODED_RUSTFLAGS"] += "\x1f-Cforce-unwind-tables=no"
    subprocess.run([*command, "--out", project / "wheel"], cwd=project, env=env, check=True)
    [wheel] = (project / "wheel").iterdir()
    return wheel

"""Compiles the program for one platform. maturin does it, so the result is a wheel, from which the other packages take it."""

import os
import subprocess
from pathlib import Path

import openssl
import training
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
    is_linux, is_optimised = platform.npm_os == "linux", profile == "dist"
    if is_linux and is_optimised:
        # It never unwinds, and has no symbols for a backtrace. Other systems need the tables.
        env["CARGO_ENCODED_RUSTFLAGS"] += "\x1f-Cforce-unwind-tables=no"
    # The last step, which optimises across crates, takes its level from the program's own crate.
    for_rustc = ["--", "-Copt-level=3"] if is_optimised else []

    def maturin(*options: str | Path) -> None:
        subprocess.run([*command, *options, *for_rustc], cwd=project, env=env, check=True)

    def give_to_the_gate(*flags: str) -> None:
        training.write_wrapper(work / "rustc", flags)
        env["RUSTC_WORKSPACE_WRAPPER"] = str(work / "rustc")
        # Cargo does not know what the wrapper adds. The other profiled crates depend on this one.
        clean = ["cargo", "clean", "--profile", profile, "--target", platform.rust, "--package", "eventpact-model"]
        subprocess.run(clean, cwd=root, env=env, check=True)

    if is_linux and is_optimised and platform.rust == rustc("host-tuple"):
        subprocess.run(["rustup", "component", "add", "llvm-tools"], check=True)
        counts, merged = project / "counts", project / "merged.profdata"
        # Zig cannot link the profiler.
        give_to_the_gate(f"-Cprofile-generate={counts}", "-Clinker=cc")
        maturin("--auditwheel", "skip", "--out", project / "counting")
        training.train(work / "cargo" / platform.rust / profile / "eventpact", root / "contracts")
        profdata = Path(rustc("target-libdir")).with_name("bin") / "llvm-profdata"
        subprocess.run([profdata, "merge", "--output", merged, *counts.iterdir()], check=True)
        give_to_the_gate(f"-Cprofile-use={merged}")
    maturin(*(["--compatibility", "manylinux2014", "--auditwheel", "check"] if is_linux else []), "--out", project / "wheel")
    [wheel] = (project / "wheel").iterdir()
    return wheel

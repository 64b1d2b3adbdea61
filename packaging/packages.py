"""Builds a wheel, npm packages and an archive of eventpact for each target, with a checksum beside each file."""

import argparse
import json
import shutil
import subprocess
import sys
import tarfile
from gzip import GzipFile
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import licences
import program
from licences import Crate
from platforms import PLATFORMS, Platform

# By name.
Files = dict[str, bytes]

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target/packaging"
# The time that npm gives to every file of a package. With a fixed one, the same program gives the same archive.
MODIFIED = 499162500


def write(path: Path, content: bytes) -> None:
    """Writes a package whole or not at all, and its checksum in the form that `sha256sum --check` reads."""
    partial = path.with_name(f".{path.name}")
    partial.write_bytes(content)
    partial.replace(path)
    path.with_name(f"{path.name}.sha256").write_text(f"{sha256(content).hexdigest()}  {path.name}\n")
    print(f"{len(content) / 1e6:6.1f} MB  {path}")


def tarball(folder: str, programs: Files, texts: Files) -> bytes:
    packed = BytesIO()
    with GzipFile(fileobj=packed, mode="wb", compresslevel=6, mtime=0) as gzip, tarfile.open(fileobj=gzip, mode="w") as tar:
        for name, content in (programs | texts).items():
            entry = tarfile.TarInfo(f"{folder}/{name}")
            entry.size, entry.mtime, entry.mode = len(content), MODIFIED, 0o755 if name in programs else 0o644
            tar.addfile(entry, BytesIO(content))
    return packed.getvalue()


def write_npm(out: Path, crate: Crate, fields: dict[str, object], programs: Files, texts: Files) -> None:
    manifest = {key: crate[key] for key in ("name", "version", "description", "license")} | fields
    texts = texts | {"package.json": json.dumps(manifest, indent=2).encode()}
    write(out / f"{manifest['name']}-{manifest['version']}.tgz", tarball("package", programs, texts))


def write_launcher(out: Path, crate: Crate) -> None:
    fields: dict[str, object] = {
        "bin": {"eventpact": "launcher.js"},
        "engines": {"node": ">=18"},
        "optionalDependencies": {platform.npm: crate["version"] for platform in PLATFORMS},
    }
    launcher = {"launcher.js": (ROOT / "packaging/launcher.js").read_bytes()}
    write_npm(out, crate, fields, launcher, {"LICENSE": (ROOT / "LICENSE").read_bytes()})


def write_platform(out: Path, crate: Crate, crates: list[Crate], platform: Platform, profile: str) -> None:
    [openssl] = (Path(it["manifest_path"]).with_name("openssl") for it in crates if it["name"] == "openssl-src")
    texts = {
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        "THIRD-PARTY-LICENSES": licences.collect(platform, crates, openssl, ROOT, WORK).encode(),
    }
    stage = WORK / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    stage.mkdir()
    shutil.copy(ROOT / "packaging/pyproject.toml", stage)
    for name, text in texts.items():
        (stage / name).write_bytes(text)

    wheel = program.build(platform, profile, openssl, stage, ROOT, WORK)
    with ZipFile(wheel) as files:
        [name] = (name for name in files.namelist() if name.endswith(f".data/scripts/{platform.program}"))
        programs = {platform.program: files.read(name)}
    write(out / wheel.name, wheel.read_bytes())
    # packaging/install, the GitLab template and the metadata for `cargo binstall` rely on these names.
    folder = f"eventpact-{platform.rust}"
    write(out / f"{folder}.tar.gz", tarball(folder, programs, texts))
    # Yarn would leave the program in a zip file, where it cannot be run.
    fields = {"name": platform.npm, "os": [platform.npm_os], "cpu": [platform.npm_cpu], "preferUnplugged": True}
    if platform.npm_os == "linux":
        fields["libc"] = ["glibc"]
    write_npm(out, crate, fields, programs, texts)


def main() -> None:
    platforms = {platform.rust: platform for platform in PLATFORMS}
    parser = argparse.ArgumentParser(prog="packaging/build", description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(platforms)} (default: this machine's)")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", metavar="FOLDER", help="where to write (default: dist)")
    parser.add_argument("--unoptimised", action="store_true", help="compile quickly, to see whether a target builds")
    options = parser.parse_args()
    targets = options.targets or [program.rustc("host-tuple")]
    for target in targets:
        if target not in platforms:
            parser.error(f"there are no packages for {target}; the targets are {', '.join(platforms)}")

    metadata = subprocess.check_output(["cargo", "metadata", "--locked", "--format-version=1"], cwd=ROOT)
    crates = json.loads(metadata)["packages"]
    [crate] = (it for it in crates if it["name"] == "eventpact")
    options.out.mkdir(parents=True, exist_ok=True)
    for target in targets:
        write_platform(options.out, crate, crates, platforms[target], "dev" if options.unoptimised else "dist")
    write_launcher(options.out, crate)


if __name__ == "__main__":
    try:
        main()
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"packaging/build: {error}")

"""OpenSSL as a static library. The `vendored` feature of openssl-sys would write the build folder into the program."""

import os
import shutil
import subprocess
from hashlib import sha256
from pathlib import Path

from platforms import Platform

# The program loads no module and reads no openssl.cnf, which the system wrote for another OpenSSL.
LEFT_OUT = ["shared", "module", "dso", "autoload-config", "apps", "docs", "tests"]
# Neither TLS to a broker nor SASL uses these.
LEFT_OUT += ["quic", "dtls", "comp", "cms", "cmp", "ct", "ts", "srp", "srtp", "async"]
LEFT_OUT += ["aria", "bf", "camellia", "cast", "idea", "md4", "mdc2", "seed", "sm2", "sm3", "sm4", "whirlpool", "slh-dsa", "ec2m"]


def build(source: Path, platform: Platform, work: Path, env: dict[str, str]) -> Path:
    """The folder with `include` and `lib`. It is kept for as long as the source and the options stay the same."""
    options = [str(platform.openssl), "--prefix=/usr", "--openssldir=/etc/ssl", "--libdir=lib"]
    options += [f"no-{part}" for part in LEFT_OUT]
    options += [f"CC=zig cc -target {platform.zig}", "AR=zig ar", "RANLIB=zig ranlib"]
    options += ["CFLAGS=-Os -g0 -fno-sanitize=all"]
    folder = work / "openssl" / sha256(repr([source.parent.name, options]).encode()).hexdigest()[:16]
    installed = folder / "installed"
    if not installed.exists():
        # It writes the paths of its sources into the library, so they must be relative.
        shutil.copytree(source, folder / "source", dirs_exist_ok=True)
        make = ["make", "--silent", f"--jobs={os.cpu_count()}", f"DESTDIR={folder / 'partial'}", "install_dev"]
        for command in (["perl", "Configure", *options], make):
            subprocess.run(command, cwd=folder / "source", env=env, check=True, stdout=subprocess.DEVNULL)
        (folder / "partial").rename(installed)
        shutil.rmtree(folder / "source")
    return installed / "usr"

"""The platforms that packages are built for, and what each tool calls them."""

from typing import NamedTuple

# The oldest C library that the Linux programs run on, which is that of manylinux2014.
GLIBC = "2.17"


class Platform(NamedTuple):
    rust: str
    zig: str
    # None where the program is built without the relay, which alone needs OpenSSL.
    openssl: str | None
    npm_os: str
    npm_cpu: str

    @property
    def npm(self) -> str:
        return f"eventpact-{self.npm_os}-{self.npm_cpu}"

    @property
    def program(self) -> str:
        return "eventpact.exe" if self.npm_os == "win32" else "eventpact"


PLATFORMS = [
    Platform("x86_64-unknown-linux-gnu", f"x86_64-linux-gnu.{GLIBC}", "linux-x86_64", "linux", "x64"),
    Platform("aarch64-unknown-linux-gnu", f"aarch64-linux-gnu.{GLIBC}", "linux-aarch64", "linux", "arm64"),
    Platform("aarch64-apple-darwin", "aarch64-macos.11.0", "darwin64-arm64", "darwin", "arm64"),
    Platform("x86_64-apple-darwin", "x86_64-macos.11.0", "darwin64-x86_64", "darwin", "x64"),
    Platform("x86_64-pc-windows-gnu", "x86_64-windows-gnu", None, "win32", "x64"),
]

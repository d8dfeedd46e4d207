"""A copy of the project to install from."""

from dataclasses import dataclass
from pathlib import Path

from support.commands import LAB, run

# The installs check what is packaged, not its speed, so they share dependencies built without optimisation.
BUILD_FOLDER = LAB / "cargo-target"
QUICK_BUILD = {
    "CARGO_TARGET_DIR": str(BUILD_FOLDER),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "0",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}


@dataclass(frozen=True)
class Source:
    folder: Path

    @property
    def git_url(self) -> str:
        return self.folder.as_uri()

    def forget_last_build(self) -> None:
        """Cargo goes by file times, so it could take another test's binary for this source's."""
        run("cargo", "clean", "--release", "--package=tfnorm", cwd=self.folder, env=QUICK_BUILD)

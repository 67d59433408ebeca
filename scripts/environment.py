"""Makes a virtual environment in the clone, with nothing but Python itself."""

import hashlib
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def prepare(extra: str) -> Path:
    """Installs fewform with `extra` into `.venv-<extra>`, and returns its folder of programs."""
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("fewform needs Python 3.11 or later.")
    home = ROOT / f".venv-{extra}"
    programs = Path(sysconfig.get_path("scripts", "venv", {"base": str(home)}))
    project = (ROOT / "pyproject.toml").read_bytes()
    wanted = hashlib.sha256(project + f"{ROOT} {sys.version}".encode()).hexdigest()
    stamp = home / "installed"
    if not stamp.exists() or stamp.read_text() != wanted:
        print(f"Installing fewform into {home.name} ...", flush=True)
        venv.create(home, clear=True, with_pip=True)
        run([programs / "python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]"])
        stamp.write_text(wanted)
    return programs


def run(command: list[str | Path]) -> None:
    """Runs a command in the clone, and stops with its status if it fails."""
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)

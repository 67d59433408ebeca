"""Runs ruff, mypy, import-linter and the tests. Arguments go to pytest."""

import sys

from environment import prepare, run

programs = prepare("dev")
for program, *arguments in (
    ["ruff", "check", "."],
    ["ruff", "format", "--check", "."],
    ["mypy"],
    ["lint-imports"],
    ["pytest", *sys.argv[1:]],
):
    print("$", program, *arguments, flush=True)
    run([programs / program, *arguments])

"""Adds torch to the environment of `check.py`, and runs the tests that download a model."""

from environment import prepare, run

programs = prepare("dev")
run([programs / "pip", "install", "--quiet", "--editable", ".[encoder]", "torch==2.13.0"])
run([programs / "pytest", "-m", "encoder"])

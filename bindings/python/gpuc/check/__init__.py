"""Runs gpuc's code on a real GPU and compares it with the emulator: `python -m gpuc.check`."""

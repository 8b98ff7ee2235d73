"""Runs programs under `tickwise run`."""

import itertools
import subprocess

from support.spark import Profile


class Runner:
    def __init__(self, build, folder):
        self.build, self.folder, self.numbers = build, folder, itertools.count()

    def program(self, name):
        return self.build / "tests" / name

    def arguments(self, command, flags=()):
        """A command's first word may be the bare name of a test program."""
        self.output = self.folder / f"{next(self.numbers)}.sparkprofile"
        first = self.program(command[0]) if self.program(command[0]).is_file() else command[0]
        words = [self.build / "bin" / "tickwise", "run", "-o", self.output, *flags, "--", first, *command[1:]]
        return list(map(str, words))

    def attempt(self, *command, flags=(), **options):
        self.result = subprocess.run(
            self.arguments(command, flags), capture_output=True, text=True, **options
        )
        return self.result

    def __call__(self, *command, flags=(), status=0, **options):
        assert self.attempt(*command, flags=flags, **options).returncode == status, self.result.stderr
        return Profile(self.output)

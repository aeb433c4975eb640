"""Runs the `berth` command, for an environment whose programs are not on the PATH."""

import importlib.metadata
import os
import signal
import sys


def main() -> None:
    files = importlib.metadata.files("berth-devices") or []
    commands = [path.locate() for path in files if path.parts[-2:] == ("bin", "berth")]
    if not commands or not os.path.exists(commands[0]):
        sys.exit("error: the berth command is not where pip put it; reinstall berth-devices")
    # Python ignores these two, and the program of `berth run` would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(commands[0], ["berth", *sys.argv[1:]])


if __name__ == "__main__":
    main()

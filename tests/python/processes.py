"""Running a program in a process of its own."""

import os
import subprocess
import sys
import textwrap


def output_of(*parts, **variables):
    """The program must end well, and print no error. It sees none of the caller's SHEAF_ variables."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("SHEAF_")} | variables
    program = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, ""), f"status {done.returncode}: {done.stderr}"
    return done.stdout.strip()

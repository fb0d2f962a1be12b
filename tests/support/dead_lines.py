"""Instruction files written on the spot, for the parts of an audit that need no history."""

import subprocess

from moodloop.hosts import HOSTS
from moodloop.sense.instruction_files import InstructionFile
from moodloop.sense.instruction_lines import lines_of
from moodloop.text.decoding import decode


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def lines_in(root, content, name="CLAUDE.md", hosts=HOSTS, **limits):
    write(root, {name: content})
    path = (root / name).resolve()
    return lines_of(InstructionFile(path, name, decode(path.read_bytes()), frozenset(hosts), **limits))


def git(folder, *arguments, stdin=None):
    command = ["git", "-c", "user.name=Dev", "-c", "user.email=dev@example.com", *arguments]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True)
    assert done.returncode == 0, done.stderr

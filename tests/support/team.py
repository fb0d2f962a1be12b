"""Two people, each with a home and a clone of one repository."""

import shutil

from support.rules import write_rule
from support.sandbox import Sandbox

RULE = "Leave the stash alone."


def git(box, line):
    done = box.sh(f"git -c user.name=Dev -c user.email=dev@example.com {line}")
    assert done.returncode == 0, done.stderr
    return done.stdout


class Team:
    def __init__(self, root):
        self.author, self.mate = Sandbox(root / "author"), Sandbox(root / "mate")
        git(self.author, "init -q")
        git(self.author, "commit -q --allow-empty -m Start")
        shutil.rmtree(self.mate.project / ".git")
        git(self.mate, f"clone -q {self.author.project} .")

    def share(self, text=RULE, id_="a1", **fields):
        write_rule(self.author, id_, text, self.author.project, **fields)
        self.author.run("export", "codex")
        self.pull()

    def pull(self):
        git(self.author, "add -A")
        git(self.author, "commit -q --allow-empty -m Share")
        git(self.mate, "pull -q")

    def offered(self):
        self.mate.run("learn")
        return self.mate.json("list")

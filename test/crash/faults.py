"""Drives faults.c, and plays out a power loss from its journal."""

import fcntl
import os
import shutil
import struct
from dataclasses import dataclass
from pathlib import Path

from harness import HIVEFS

FAULTS = {None: 0, "fail": 1, "kill": 2, "power loss": 3}
CONTROL = struct.Struct("qqq")


def files_below(directory):
    return [Path(parent, name) for parent, _, names in os.walk(directory) for name in names]


def wait_until_closed(warehouse):
    """A killed process lets go of its mount a moment before its locks. Whoever has a warehouse open holds byte 0."""
    with open(warehouse.path / ".hivefs" / "locks", "r+b") as locks:
        fcntl.lockf(locks, fcntl.LOCK_EX, 1)


def copy_with_links(source, destination):
    copies = {}

    def copy(old, new):
        first = copies.setdefault(os.stat(old).st_ino, new)
        return shutil.copy2(old, new) if first == new else os.link(first, new)

    shutil.rmtree(destination, ignore_errors=True)
    shutil.copytree(source, destination, copy_function=copy)


@dataclass
class Event:
    kind: str
    path: Path
    source: Path | None
    trash: Path | None

    @property
    def paths(self):
        return {self.path, self.source} - {None}


class Faults:
    def __init__(self, root, state):
        self.root, self.state = root, state
        state.mkdir()
        (state / "control").write_bytes(bytes(CONTROL.size))
        self.environment = {
            **os.environ,
            "LD_PRELOAD": str(HIVEFS.with_name("libfaults.so")),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "FAULTS_ROOT": str(root),
            "FAULTS_STATE": str(state),
        }

    def _set(self, fault, call):
        with open(self.state / "control", "r+b") as control:
            calls_left = CONTROL.unpack(control.read())[1]
            control.seek(0)
            control.write(CONTROL.pack(FAULTS[fault], call, 0))
        return calls_left

    def arm(self, fault, call):
        """Takes all that is now on disk as durable, and plans a fault for that call from now."""
        if fault == "power loss":
            (self.state / "journal").write_text("")
            for name in "synced", "trash":
                shutil.rmtree(self.state / name, ignore_errors=True)
                (self.state / name).mkdir()
            for path in files_below(self.root):
                shutil.copyfile(path, self.state / "synced" / str(path.stat().st_ino))
        self._set(fault, call)

    def disarm(self):
        """Whether the fault came."""
        return self._set(None, 0) <= 0

    def _events(self):
        for line in (self.state / "journal").read_text().splitlines():
            kind, path, source, trash = line.split("\t")
            yield Event(
                kind, Path(path), Path(source) if source else None, self.state / "trash" / trash if int(trash) else None
            )

    def lose_power(self, luck):
        """Undoes what was not synced, except where luck() says that it reached the disk anyway.

        A sync of a directory keeps the earlier changes of its names, and a sync of a file its bytes. A rename is
        atomic, and what it needs comes with it.
        """
        synced, settled, needed = set(), set(), set()
        for event in reversed(list(self._events())):
            if event.kind == "sync":
                synced.add(event.path)
            elif any(path.parent in synced or path in settled | needed for path in event.paths) or luck():
                settled |= event.paths
                if event.kind == "rename":
                    needed |= set(event.path.parents)
                if event.kind in ("rmdir", "rename"):
                    synced |= event.paths
            else:
                self._undo(event)
        shutil.rmtree(self.state / "trash")
        for inode, path in {path.stat().st_ino: path for path in files_below(self.root)}.items():
            copy, before = self.state / "synced" / str(inode), path.stat()
            content = copy.read_bytes() if copy.exists() else b""
            if content != path.read_bytes() and not luck():
                path.write_bytes(content)
                os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    @staticmethod
    def _undo(event):
        if event.kind == "create":
            event.path.unlink()
        elif event.kind == "mkdir":
            shutil.rmtree(event.path)
        elif event.kind == "rmdir":
            event.path.mkdir()
        elif event.kind == "rename":
            event.path.rename(event.source)
        if event.trash:
            os.link(event.trash, event.path)

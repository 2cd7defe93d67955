"""A mounted scratch warehouse with the benchmark's tables in it."""

import math
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb
from jobs import Job
from peers import duckdb_scan, timed
from tables import TABLES, Table

HIVEFS = Path(os.environ.get("HIVEFS", Path(__file__).resolve().parents[2] / "build" / "hivefs"))


@dataclass
class Workbench:
    root: Path
    scale: float
    loaded: set[str] = field(default_factory=set)

    @property
    def warehouse(self) -> Path:
        return self.root / "warehouse"

    @property
    def mountpoint(self) -> Path:
        return self.root / "wh"

    def query(self, script: str) -> float:
        """Runs a script through .query, and returns its seconds."""
        try:
            return timed(lambda: (self.mountpoint / ".query").write_text(script + ";\n"))
        except OSError as failure:
            raise RuntimeError((self.mountpoint / ".error").read_text()) from failure

    def load(self, table: Table) -> None:
        if table.name in self.loaded:
            return
        self.loaded.add(table.name)
        rows = table.rows if table.name == "costs" else int(table.rows * self.scale)
        select = f"SELECT {table.generator} FROM (SELECT range AS i, {rows} AS n FROM range({rows}))"
        options = "FORMAT csv, DELIMITER '\t', HEADER false, QUOTE ''"
        if table.keys:
            directory = self.warehouse / table.name
            duckdb.execute(f"COPY ({select}) TO '{directory}' ({options}, PARTITION_BY ({', '.join(table.keys)}))")
            self.query(f"{table.create(str(directory))}; ALTER TABLE {table.name} RECOVER PARTITIONS")
        else:
            file = self.root / f"{table.name}.tsv"
            duckdb.execute(f"COPY ({select}) TO '{file}' ({options})")
            self.query(table.create())
            subprocess.run(["mv", file, self.mountpoint / table.name], check=True)

    def prepare(self, job: Job) -> str:
        """Loads the job's inputs, makes its target, and returns its statement."""
        for name in job.inputs:
            self.load(TABLES[name])
        self.query("DROP TABLE IF EXISTS result PURGE")
        if not job.target:
            self.query(Table("result", job.columns, job.keys, 0, "").create())
        os.sync()
        partition = f"PARTITION ({', '.join(job.keys)})" if job.keys else ""
        return f"INSERT OVERWRITE TABLE {job.target or 'result'} {partition} {job.query}"

    def empty_directory(self, name: str) -> Path:
        shutil.rmtree(self.root / name, ignore_errors=True)
        (self.root / name).mkdir()
        os.sync()
        return self.root / name


@contextmanager
def mounted(root: Path, scale: float) -> Iterator[Workbench]:
    bench = Workbench(root, scale)
    subprocess.run([HIVEFS, "mount", bench.warehouse, bench.mountpoint], check=True)
    try:
        yield bench
    finally:
        subprocess.run([HIVEFS, "unmount", bench.mountpoint], check=True)


def digest(job: Job, directory: Path) -> tuple[float, ...]:
    """Numbers that stand for a job's output. Doubles are summed with a weight for each row, as last bits may differ."""
    in_directories = any(path.is_dir() and "=" in path.name for path in directory.iterdir())
    if in_directories:
        rows = duckdb_scan(str(directory) + "/*" * (len(job.keys) + 1), job.columns, partitioned=True)
    else:
        rows = duckdb_scan(f"{directory}/*", job.columns | job.keys)
    if job.sorted_by:
        late = f"SELECT {job.sorted_by} < lag({job.sorted_by}) OVER () AS late FROM {rows}"
        if duckdb.execute(f"SELECT 1 FROM ({late}) WHERE late LIMIT 1").fetchall():
            raise RuntimeError(f"{job.name}: {directory} is not sorted")
    exact = ", ".join(f'"{name}"' for name, kind in (job.columns | job.keys).items() if kind != "DOUBLE")
    sums = "".join(f', sum("{name}" * (h % 1000))' for name, kind in job.columns.items() if kind == "DOUBLE")
    found = duckdb.execute(f"SELECT count(*), sum(h){sums} FROM (SELECT *, hash({exact}) AS h FROM {rows})").fetchall()
    return tuple(found[0])


def agree(ours: tuple[float, ...], theirs: tuple[float, ...]) -> bool:
    close = all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(ours[2:], theirs[2:], strict=True))
    return ours[0] > 0 and ours[:2] == theirs[:2] and close

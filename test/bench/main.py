"""Times hivefs beside its peers, on the same files and cores, and prints Markdown tables."""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from statistics import geometric_mean, median

import changes
import chart
import costs
import duckdb
import importing
import mount
import object_store
import queries
import serving
from jobs import JOBS, Job
from peers import ENGINES, Run, engines_for, run_peer
from sql.answers import same_rows, same_rows_in_any_order
from tables import STORED_AS
from workbench import HIVEFS, Workbench, agree, digest, mounted

BUDGET_MB = 512


def print_row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def print_head(*names: str) -> None:
    print()
    print_row(*names)
    print("|---|" + "---:|" * (len(names) - 1))


def chosen_jobs(options: argparse.Namespace) -> list[Job]:
    return [job for job in JOBS if not options.job or job.name in options.job]


def time_job(bench: Workbench, job: Job, options: argparse.Namespace) -> dict[str, float]:
    peers = options.peer or engines_for(options.format)
    seconds: dict[str, list[float]] = {engine: [] for engine in ["hivefs", *peers]}
    for attempt in range(options.runs):
        statement = bench.prepare(job)
        with bench.undoing(job.target) if job.target else nullcontext():
            seconds["hivefs"].append(bench.query(statement))
            ours = digest(job, bench.warehouse / (job.target or "result"), options.format) if attempt == 0 else ()
        for peer in peers:
            run = Run(job, bench.warehouse, bench.empty_directory("output"), options.format)
            seconds[peer].append(run_peer(peer, run))
            if attempt == 0 and not agree(ours, digest(job, run.output, options.format)):
                raise RuntimeError(f"{job.name}: hivefs and {peer} wrote different rows")
    return {engine: median(times) for engine, times in seconds.items()}


def compare_jobs(scratch: Path, options: argparse.Namespace) -> None:
    print_head("job", "hivefs", *(options.peer or engines_for(options.format)), "fastest peer ÷ hivefs")
    seconds: dict[str, dict[str, float]] = {}
    ratios = []
    with mounted(scratch, options.scale, options.format) as bench:
        for job in chosen_jobs(options):
            ours, *theirs = seconds.setdefault(job.name, time_job(bench, job, options)).values()
            ratios.append(min(theirs) / ours)
            print_row(job.name, ours, *theirs, ratios[-1])
    print_row("geometric mean", "", *[""] * len(theirs), geometric_mean(ratios))
    if options.chart:
        options.chart.write_text(chart.draw(seconds))


def time_query(bench: Workbench, workload: queries.Workload, name: str, runs: int) -> tuple[float, float, bool]:
    """Returns both engines' seconds, and whether their rows agree."""
    query = workload.queries[name]
    ours, theirs = [], []
    for _ in range(runs):
        ours.append(bench.query(query[0]))
        printed = [line.split("\t") for line in (bench.mountpoint / ".query").read_text().splitlines()]
        connection = duckdb.connect().execute(workload.views)
        start = time.perf_counter()
        returned = connection.execute(query[1]).fetchall()
        theirs.append(time.perf_counter() - start)
    compare = same_rows_in_any_order if name in workload.with_ties else same_rows
    return median(ours), median(theirs), compare(printed, returned)


def compare_queries(title: str, bench: Workbench, workload: queries.Workload, options: argparse.Namespace) -> None:
    print_head(f"{title} query", "hivefs", "DuckDB", "DuckDB ÷ hivefs")
    bench.query(workload.tables)
    os.sync()
    times, differing = [], []
    for name in workload.queries:
        if not options.query or name in options.query:
            ours, theirs, same = time_query(bench, workload, name, options.runs)
            times.append((ours, theirs))
            differing += [] if same else [name]
            print_row(name, f"{ours:.3f}", f"{theirs:.3f}", theirs / ours)
    print_row("total", sum(ours for ours, _ in times), sum(theirs for _, theirs in times), "")
    print_row("geometric mean", "", "", geometric_mean(theirs / ours for ours, theirs in times))
    if differing:
        raise RuntimeError(f"hivefs and DuckDB differ on {title} {', '.join(differing)}")


def compare_tpch(scratch: Path, options: argparse.Namespace) -> None:
    with mounted(scratch, options.scale) as bench:
        compare_queries(
            "TPC-H", bench, queries.tpch(scratch / "files", bench.warehouse, options.format, options.scale), options
        )


def compare_tpcds(scratch: Path, options: argparse.Namespace) -> None:
    with mounted(scratch, options.scale) as bench:
        compare_queries("TPC-DS", bench, queries.tpcds(scratch / "files", options.scale), options)


def compare_costs(scratch: Path, options: argparse.Namespace) -> None:
    with mounted(scratch, options.scale) as bench:
        compare_queries("costly", bench, costs.workload(scratch / "files", options.scale), options)


def compare_s3(scratch: Path, options: argparse.Namespace) -> None:
    print_head("TPC-H on S3", "hivefs", "ClickHouse", "ClickHouse ÷ hivefs", "hivefs's MB", "ClickHouse's MB")
    ratios = []
    for name, ours, theirs in object_store.compare(scratch, options.scale, options.runs, options.query):
        ratios.append(theirs.seconds / ours.seconds)
        print_row(name, ours.seconds, theirs.seconds, ratios[-1], ours.megabytes, theirs.megabytes)
    print_row("geometric mean", "", "", geometric_mean(ratios), "", "")


def run_within_budget(bench: Workbench, job: Job) -> tuple[float, int]:
    """Returns the seconds and the peak megabytes of `hivefs sql`."""
    script = f"SET hivefs.memory.budget={BUDGET_MB}MB; {bench.prepare(job)}"
    # Through GNU time, as a child of this process would start with this process's peak.
    peak = bench.root / "peak"
    start = time.perf_counter()
    subprocess.run(["time", "-f%M", "-o", peak, HIVEFS, "sql", "-S", "-w", bench.warehouse, "-e", script], check=True)
    return time.perf_counter() - start, int(peak.read_text()) // 1024


def measure_memory(scratch: Path, options: argparse.Namespace) -> None:
    print_head(f"job, in {BUDGET_MB} MB", "seconds", "on 10 times the data", "ratio", "peak MB")
    with (
        mounted(scratch / "small", options.scale, options.format) as small,
        mounted(scratch / "large", options.scale * 10, options.format) as large,
    ):
        for job in chosen_jobs(options):
            usual = median(run_within_budget(small, job)[0] for _ in range(options.runs))
            times, peaks = zip(*(run_within_budget(large, job) for _ in range(options.runs)), strict=True)
            print_row(job.name, usual, median(times), median(times) / usual, max(peaks))


def print_comparisons(subject: str, comparisons: Iterable[mount.Comparison]) -> None:
    print_head(subject, "hivefs", "beside", "which took", "ratio", "goal")
    for row in comparisons:
        print_row(row.name, f"{row.ours:.3f}", row.beside, f"{row.theirs:.3f}", f"{row.ratio:.3g}", row.goal or "")


def compare_mount(scratch: Path, options: argparse.Namespace) -> None:
    print_comparisons("on the mount", mount.compare_mount(scratch, options.scale, options.runs))


def compare_scaling(scratch: Path, options: argparse.Namespace) -> None:
    print_comparisons("milliseconds for each entry", mount.compare_scaling(scratch, options.scale, options.runs))


def compare_changes(scratch: Path, options: argparse.Namespace) -> None:
    print_comparisons("changing rows", changes.compare_changes(scratch, options.scale, options.runs, options.format))


def compare_import(scratch: Path, options: argparse.Namespace) -> None:
    print_comparisons("from PostgreSQL", importing.compare_import(scratch, options.scale, options.runs))


def compare_serving(scratch: Path, options: argparse.Namespace) -> None:
    print_comparisons("through JDBC", serving.compare_serving(scratch, options.scale, options.runs))


SUITES: dict[str, Callable[[Path, argparse.Namespace], None]] = {
    "jobs": compare_jobs,
    "tpch": compare_tpch,
    "tpcds": compare_tpcds,
    "costs": compare_costs,
    "s3": compare_s3,
    "mount": compare_mount,
    "changes": compare_changes,
    "import": compare_import,
    "serve": compare_serving,
    "memory": measure_memory,
    "scaling": compare_scaling,
}
USUAL_SUITES = ["jobs", "tpch", "mount"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="test/bench/run", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)}; jobs, tpch and mount by default"
    )
    parser.add_argument(
        "--format", default="text", choices=list(STORED_AS), help="of the files of jobs, changes, memory and tpch"
    )
    parser.add_argument("--query", action="append", help="a number of TPC-H or TPC-DS, or the name of a costly query")
    parser.add_argument("--job", action="append", choices=[job.name for job in JOBS])
    parser.add_argument("--peer", action="append", choices=list(ENGINES))
    parser.add_argument("--runs", type=int, default=5, help="paired runs, of which the median is shown")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the number of rows")
    parser.add_argument("--chart", type=Path, help="where to draw the jobs' times as SVG")
    parser.add_argument("--directory", default="/var/tmp", help="on the disk to measure")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    print(f"{len(os.sched_getaffinity(0))} cores; medians of {options.runs} runs, in seconds")
    for suite in options.suites or USUAL_SUITES:
        with tempfile.TemporaryDirectory(prefix="hivefs-bench-", dir=options.directory) as scratch:
            SUITES[suite](Path(scratch), options)


if __name__ == "__main__":
    main()

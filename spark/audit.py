"""Audits logs on a Spark cluster: one shard a task, and their reports merged as a tree.

    spark-submit --files order.toml,order.schema.json spark/audit.py \\
        --shards 200 -o month.json -o month.html -- s3://logs/2026-10/ -c order.toml --by model

What follows `--` goes to `tamis audit` on the executors. Any other option goes to the last
`tamis merge`, on the driver, whose exit status is the job's.
"""

import argparse
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pyspark import SparkConf, SparkContext


def locate(command: str) -> str:
    """Prefers the command that pip put beside this Python, whose folder may not be on an executor's PATH."""
    return shutil.which(command, path=Path(sys.executable).parent) or command


def report(command: str, *arguments: str | Path) -> bytes:
    """Fails the task on any trouble, such as a log that was not read to its end, so that Spark tries it again."""
    done = subprocess.run([locate(command), *arguments, "--format", "json"], capture_output=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"tamis exited with {done.returncode}: {done.stderr.decode(errors='replace')}")
    return done.stdout


def audit(command: str, options: list[str], shards: int, shard: int) -> bytes:
    return report(command, "audit", *options, "--shard", f"{shard}/{shards}")


def merge(command: str, left: bytes, right: bytes) -> bytes:
    with TemporaryDirectory() as folder:
        paths = Path(folder, "left.json"), Path(folder, "right.json")
        paths[0].write_bytes(left)
        paths[1].write_bytes(right)
        return report(command, "merge", *paths)


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        usage="%(prog)s [--shards N] [--tamis COMMAND] [MERGE OPTION...] -- LOG... [AUDIT OPTION...]",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--shards", type=int, metavar="N", help="the number of tasks (default: Spark's parallelism)")
    parser.add_argument("--tamis", default="tamis", metavar="COMMAND", help="where tamis is, on every machine")
    divider = arguments.index("--") if "--" in arguments else len(arguments)
    own, merge_options = parser.parse_known_args(arguments[:divider])
    audit_options = arguments[divider + 1 :]
    if not audit_options:
        parser.error("name the logs after --")
    if own.shards is not None and own.shards < 1:
        parser.error("--shards must be at least 1")
    # Each task would write over the others', on whichever machine it ran.
    if any(option.startswith(("-o", "--output", "--verdicts", "--rejected", "--accepted")) for option in audit_options):
        parser.error("put -o before --; the job writes reports, and no rows")

    # A notebook or a managed job has a context already, which is not ours to stop. Any other stops at exit.
    spark = SparkContext.getOrCreate(SparkConf().setAppName("tamis audit"))
    shards = own.shards or spark.defaultParallelism
    if not any(option.startswith(("-j", "--threads")) for option in audit_options):
        audit_options += ["-j", spark.getConf().get("spark.task.cpus") or "1"]
    tasks = spark.parallelize(range(1, shards + 1), shards)
    whole = tasks.map(partial(audit, own.tamis, audit_options, shards)).treeReduce(partial(merge, own.tamis))
    return subprocess.run([locate(own.tamis), "merge", "-", *merge_options], input=whole, check=False).returncode


if __name__ == "__main__":
    status = main(sys.argv[1:])
    # A managed job may take any exit, even with 0, for a failure.
    if status:
        sys.exit(status)

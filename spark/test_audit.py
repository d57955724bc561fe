"""Runs the Spark job on two executor processes bound to loopback. Needs PySpark and Java 17.

python spark/test_audit.py target/debug/tamis
"""

import gzip
import os
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pyspark

HERE = Path(__file__).resolve().parent
SAMPLES = HERE.parent / "sample-data"


def submit(folder: Path, *arguments: str | Path, job: Path = HERE / "audit.py") -> subprocess.CompletedProcess[str]:
    # Executors keep their folders under Spark's home, so it gets one that is thrown away.
    home = folder / "spark-home"
    if not home.exists():
        home.mkdir()
        for name in ("bin", "jars", "python"):
            (home / name).symlink_to(Path(pyspark.__file__).parent / name)
        (home / "RELEASE").touch()
    settings = ["spark.ui.enabled=false", "spark.driver.host=127.0.0.1", "spark.task.maxFailures=2"]
    command: list[str | Path] = [home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"]
    command += [word for setting in settings for word in ("--conf", setting)]
    command += ["--files", f"{SAMPLES / 'order.toml'},{SAMPLES / 'order.schema.json'}", job, *arguments]
    environment = {"SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    return subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, text=True, timeout=600, check=False
    )


def flaky(folder: Path, tamis: Path) -> Path:
    """A tamis that does all the work of shard 3, and then fails, once."""
    script, marker = folder / "flaky", shlex.quote(str(folder / "failed-once"))
    script.write_text(
        f'#!/bin/sh\n{shlex.quote(str(tamis))} "$@" || exit\n'
        f'case "$*" in *"--shard 3/"*) if mkdir {marker}; then exit 2; fi;; esac\n'
    )
    script.chmod(0o755)
    return script


def main(tamis: Path, folder: Path) -> None:
    logs, lines = folder / "logs", (SAMPLES / "orders.jsonl").read_bytes().splitlines(keepends=True)
    sample = b"".join(lines[200:])
    logs.mkdir()
    (logs / "a.jsonl").write_bytes(b"".join(lines[:200]))
    (logs / "b.jsonl.gz").write_bytes(gzip.compress(sample))
    audit: list[str | Path] = [logs, "-c", "order.toml", "--by", "prompt_version"]
    subprocess.run([tamis, "audit", *audit, "-o", folder / "one.json"], cwd=SAMPLES, capture_output=True, check=True)

    job = submit(folder, "--shards", "7", "--tamis", flaky(folder, tamis), "-o", "many.json", "--", *audit)
    assert job.returncode == 0, job.stdout + job.stderr
    assert (folder / "failed-once").exists(), "no task was retried"
    assert (folder / "many.json").read_bytes() == (folder / "one.json").read_bytes(), "the reports differ"
    print("ok: seven shards, one of them retried, give the report of one process")

    managed = folder / "managed.py"
    managed.write_text(
        "import runpy, pyspark\nspark = pyspark.SparkContext()\n"
        f"runpy.run_path({str(HERE / 'audit.py')!r}, run_name='__main__')\n"
        "print('still up:', spark.parallelize([1, 2]).sum())\n"
    )
    job = submit(folder, "--tamis", tamis, "-o", "managed.json", "--", *audit, job=managed)
    assert job.returncode == 0 and "still up: 3" in job.stdout, job.stdout + job.stderr
    assert (folder / "managed.json").read_bytes() == (folder / "one.json").read_bytes(), "the reports differ"
    print("ok: a context that exists already is used, and left running")

    (logs / "b.jsonl.gz").write_bytes(gzip.compress(sample)[:-100])
    job = submit(folder, "--shards", "2", "--tamis", tamis, "-o", "cut.json", "--", *audit)
    assert job.returncode != 0 and "b.jsonl.gz" in job.stdout + job.stderr, job.stdout + job.stderr
    assert not (folder / "cut.json").exists(), "a failed job left a report"
    print("ok: a log that is cut short fails the job")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]).resolve(), Path(scratch))

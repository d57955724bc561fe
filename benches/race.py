"""Times tamis beside its peers on generated logs, checks the counts, and prints ratios and peak memory.

    pip install msgspec pyarrow
    python benches/race.py [SECTION...]

It builds tamis as users do, and the Rust peer for this very processor. The logs take 15 GB in the
temporary folder and are kept for the next run. Needs Linux, GNU time, gzip and zstd.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from pathlib import Path

import logs
import tracers
from answers import ITEMS, OTHERS
from logs import Log

HERE = Path(__file__).resolve().parent
CACHE = Path(tempfile.gettempdir()) / "tamis-bench"
TAMIS = HERE.parent / "target/release/tamis"
ROUNDS = 5

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Timing:
    seconds: float
    mebibytes: float
    stdout: str


def run(command: Command) -> Timing:
    # A child's peak counts the memory of whatever forked it, so GNU time stands between.
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M", *command], capture_output=True, text=True, check=False, cwd=CACHE)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Timing(seconds, int(done.stderr.split()[-1]) / 1024, done.stdout)


def race(name: str, ours: Command, theirs: Command, says: str, log: Log | None = None) -> None:
    """Runs the two in turn. `says` words the median of their time over ours (`faster`) and its inverse (`slower`)."""
    rounds = [(run(ours), run(theirs)) for _ in range(ROUNDS)]
    if log:
        report = json.loads(rounds[0][0].stdout)
        if (report["responses"], report["accepted"]) != (log.responses, log.accepted):
            sys.exit(f"{name}: tamis accepted {report['accepted']} of {report['responses']}, and not {log}")
    faster = statistics.median(other.seconds / own.seconds for own, other in rounds)
    seconds = statistics.median(own.seconds for own, _ in rounds)
    peak = max(own.mebibytes for own, _ in rounds)
    print(f"{name:28} {seconds:6.3f} s {peak:5.0f} MiB  {says.format(faster=faster, slower=1 / faster)}", flush=True)


def audit(log: Log, *options: str | Path, command: str = "audit") -> Command:
    return [TAMIS, command, log.path, "-c", log.contract, "--by", log.by, "--format", "json", *options]


def shell(script: str, *arguments: str | Path) -> Command:
    return ["sh", "-c", script, "sh", *arguments]


@cache
def rust_peer() -> Path:
    folder = CACHE / "peer"
    folder.mkdir(exist_ok=True)
    shutil.copy2(HERE / "peers/library_peer.rs", folder)
    shutil.copy2(HERE / "peers/library_peer.toml", folder / "Cargo.toml")
    native = os.environ | {"RUSTFLAGS": "-C target-cpu=native"}
    subprocess.run(["cargo", "build", "--quiet", "--release", "--target-dir", "target"], cwd=folder, env=native, check=True)
    return folder / "target/release/library-peer"


def against_peer(name: str, log: Log, shape: str = "flat", prefix: Command = ()) -> None:
    peers: dict[str, Command] = {"the Rust peer": [rust_peer(), shape, log.schema, log.path]}
    if log.path.suffix == ".parquet":
        peers["msgspec"] = [sys.executable, HERE / "peers/msgspec_peer.py", shape, log.path]
    for who, peer in peers.items():
        if run(peer).stdout.split() != [str(log.responses), str(log.accepted)]:
            sys.exit(f"{name}: the counts of {who} are not those of {log}")
        race(name, [*prefix, *audit(log)], peer, f"{{faster:.2f}}x {who}", log)


def flat(ending: str = "jsonl") -> Log:
    return logs.make(CACHE / f"flat.{ending}", 1_000_000)


def chat(ending: str = "jsonl") -> Log:
    return logs.make(CACHE / f"chat.{ending}", 400_000, logs.chat)


def derived(name: str, script: str, source: Log | None = None) -> Log:
    """A log, by default the flat one, as a shell script that reads $1 and writes $2 saves it."""
    source = source or flat()
    log = replace(source, path=CACHE / name)
    if not log.path.exists():
        run(shell(f'set -e; {script}; mv "$2" "$3"', source.path, f"{log.path}.part", log.path))
    return log


def orders() -> None:
    for ending in "jsonl", "parquet":
        against_peer(f"flat.{ending}", flat(ending))
        against_peer(f"chat.{ending}", chat(ending), "chat")
    against_peer("70% failing", logs.make(CACHE / "failing.jsonl", 1_000_000, faults=0.7))
    against_peer("flat.jsonl, portable", flat(), prefix=["env", "TAMIS_PORTABLE=1"])
    against_peer("chat.jsonl, portable", chat(), "chat", prefix=["env", "TAMIS_PORTABLE=1"])


def answers() -> None:
    counts = {"20-kb": 15_000, "30-bytes": 2_000_000, "patterns": 1_000_000, "prose": 200_000, "50-fields": 200_000}
    for name, kind in OTHERS.items():
        against_peer(name, logs.make(CACHE / f"{name}.jsonl", counts.get(name, 500_000), answers=kind))


def traces() -> None:
    def traced(tracer: logs.Tracer, calls: int, by: str) -> Log:
        return replace(logs.make(CACHE / f"traced-{tracer.__name__}.jsonl", calls, tracers.asked, tracer=tracer), by=by)

    litellm = traced(tracers.litellm, 22_000, "metadata.requester_metadata.prompt_version")
    langsmith = traced(tracers.langsmith, 32_000, "extra.metadata.prompt_version")
    for name, log in ("LiteLLM", litellm), ("LangSmith", langsmith):
        against_peer(name, log, name.lower())
        against_peer(f"{name}, the peer skims", log, f"{name.lower()}-skim")
    against_peer("OTLP", traced(tracers.otlp, 60_000, "app.prompt_version"), "otlp")
    hours = derived("traced-gzipped", 'mkdir "$2"; split -n l/24 "$1" "$2/"; gzip "$2"/*', litellm)
    against_peer("LiteLLM, 24 gzip files", hours, "litellm")


def scaling() -> None:
    for log in flat(), chat(), flat("parquet"):
        race(f"{log.path.name}, 2 threads", audit(log, "-j2"), audit(log, "-j1"), "{faster:.2f}x one thread", log)
    ten_times = shell('log=$1; shift; cat $(yes "$log" | head -10) | "$@"', flat().path, *audit(replace(flat(), path=Path("-"))))
    race("ten times the log, piped", ten_times, piped(), "{slower:.2f}x the time of one")


def piped() -> Command:
    return shell('log=$1; shift; cat "$log" | "$@"', flat().path, *audit(replace(flat(), path=Path("-"))))


def files() -> None:
    for tool in "gzip", "zstd":
        log = derived(f"flat.{tool}", f'{tool} -c "$1" > "$2"')
        race(tool, audit(log), [tool, "-t", log.path], f"{{slower:.2f}}x the time of {tool} -t", log)
    saved = {
        "10,000 files": derived("small", 'mkdir "$2"; split -l 100 -a 4 "$1" "$2/"'),
        "8 gzip files": derived("gzipped", 'mkdir "$2"; split -n l/8 "$1" "$2/"; gzip "$2"/*'),
        "a JSON array": derived("array.json", """sed '1s/^/[/; $!s/$/,/; $s/$/]/' "$1" > "$2\""""),
    }
    for name, log in saved.items():
        race(name, audit(log), audit(flat()), "{slower:.2f}x the time of one plain file", log)
    document = derived("document.json", """sed '1s/^/{"samples": [/; $!s/$/,/; $s/$/]}/' "$1" > "$2\"""")
    race("--records", audit(document, "--records", "samples[*]"), audit(flat()), "{slower:.2f}x the time of JSONL", flat())
    sheet = logs.make(CACHE / "flat.csv", 1_000_000)
    share = sheet.path.stat().st_size / flat().path.stat().st_size
    race("CSV", audit(sheet), audit(flat()), f"{{slower:.2f}}x the time of JSONL, on {share:.2f}x the bytes", sheet)
    race("piped", piped(), audit(flat()), "{slower:.2f}x the time of one plain file", flat())


def layouts() -> None:
    made = {name: logs.make(CACHE / f"{name}.jsonl", 200_000, shape, faults=0) for name, shape in logs.LAYOUTS.items()}
    reference = made["openai-chat"]
    for name, log in made.items():
        ours: Command = [TAMIS, "audit", log.path, "-c", log.contract, "--format", "json"]
        scale = reference.path.stat().st_size / log.path.stat().st_size
        says = f"{{slower:.2f}}x the time of openai-chat, on {1 / scale:.2f}x the bytes"
        race(name, ours, [reference.path if word == log.path else word for word in ours], says, log)


def facts() -> Log:
    """The order contract, with a fact that looks each item up among a million."""
    log = replace(flat(), contract=CACHE / "facts.toml")
    names = [*(item.replace('"', '""') for item in ITEMS), *(f"article {number}" for number in range(10**6))]
    (CACHE / "catalog.csv").write_text("item,stock\n" + "".join(f'"{name}",25\n' for name in islice(names, 10**6)))
    fact = 'name = "in_stock"\ncheck = "lines.all(l, l.item in catalog && l.quantity <= catalog[l.item].stock)"'
    rules = flat().contract.read_text().replace("order.schema.json", str(flat().schema))
    log.contract.write_text(f'{rules}\n[table.catalog]\npath = "catalog.csv"\nkey = "item"\n\n[[fact]]\n{fact}\n')
    return log


def routed() -> Log:
    """The order contract three times over, as routes that each take a part of the flat log."""
    log = replace(flat(), contract=CACHE / "routes.toml")
    whens = ["model == 'small-2026-08'", "record.prompt_version == 'v1'", "true"]
    route = '[[route]]\nname = "r{}"\nwhen = "{}"\ncontract = "{}"\n'
    log.contract.write_text("".join(route.format(n, when, flat().contract) for n, when in enumerate(whens)))
    return log


def contracts() -> None:
    for size, count in ("", 400_000), (", 1,000 records", 1000):
        log = logs.make(CACHE / f"asked-{count}.jsonl", count, logs.with_schema)
        own: Command = [TAMIS, "audit", log.path, "--schema-at", "request", "--by", "prompt_version", "--format", "json"]
        race(f"--schema-at{size}", own, audit(replace(log, contract=log.schema)), "{slower:.2f}x the time of one schema")
    race("three routes", audit(routed()), audit(flat()), "{slower:.2f}x the time of one contract", flat())
    for name, count in ("sliced.jsonl", 1_000_000), ("sliced.parquet", 1_000_000), ("sliced-small.jsonl", 10_000):
        log = logs.make(CACHE / name, count, logs.with_customer)
        race(f"--why, {name}", audit(log, "--why"), audit(log), "{slower:.2f}x the time of the plain audit", log)
    log = logs.make(CACHE / "sliced.jsonl", 1_000_000, logs.with_customer)
    race("--sum", audit(log, "--sum", "cost_usd"), audit(log), "{slower:.2f}x the time of the plain audit", log)


def features() -> None:
    log = flat()
    summaries = [word for ending in ("json", "csv", "xlsx", "html", "md", "xml") for word in ("-o", f"out.{ending}")]
    commands = {
        "every summary format": audit(log, *summaries),
        "--rejected JSONL": audit(log, "--rejected", "rows.jsonl"),
        "--verdicts JSONL": audit(log, "--verdicts", "rows.jsonl"),
        "--verdicts CSV": audit(log, "--verdicts", "rows.csv"),
        "--verdicts Parquet": audit(log, "--verdicts", "rows.parquet"),
        "--where": audit(log, "--where", "record.model != 'other'"),
        "--by hour --by model": audit(log, "--by", "hour", "--by", "model"),
        "a million-row table": audit(facts()),
        "compare": audit(log, command="compare"),
        "compare --pair": audit(log, "--pair", "timestamp", command="compare"),
    }
    for name, command in commands.items():
        race(name, command, audit(log), "{slower:.2f}x the time of the plain audit", log)
    many = logs.make(CACHE / "groups.jsonl", 1_000_000, lambda rng, text: logs.flat(rng, text) | {"user": rng.randrange(5000)})
    race("10,000 groups", audit(many, "--by", "user"), audit(many), "{slower:.2f}x the time of two groups", many)
    (CACHE / "answer.json").write_text(json.loads(next(log.path.open()))["response"])
    sample = log.contract.with_name("orders.jsonl")
    small: dict[str, Command] = {
        "check": [TAMIS, "check", "answer.json", "-c", log.contract],
        "audit of 270 records": audit(replace(log, path=sample)),
        "merge": [TAMIS, "merge", "out.json"],
    }
    for name, command in small.items():
        race(name, command, ["true"], "{slower:.1f}x the time of an empty program")


SECTIONS: dict[str, Callable[[], None]] = {
    section.__name__: section for section in (orders, answers, traces, scaling, files, layouts, contracts, features)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--no-build", action="store_true", help="time the release build that is there")
    args = parser.parse_args()
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if not args.no_build:
        subprocess.run(["cargo", "build", "--quiet", "--release"], cwd=HERE.parent, check=True)
    CACHE.mkdir(exist_ok=True)
    for name in args.sections or SECTIONS:
        print(f"\n{name}")
        SECTIONS[name]()


if __name__ == "__main__":
    main()

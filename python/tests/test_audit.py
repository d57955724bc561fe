import datetime
import gzip
import io
import itertools
import json
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import tamis

COMMAND = Path(sys.executable).with_name("tamis")


def test_the_report_is_the_commands(log, samples, contract):
    options = ["--by", "prompt_version", "--min-acceptance", "95%", "--why", "--format", "json"]
    done = subprocess.run(
        [COMMAND, "audit", log, "-c", samples / "order.toml", *options], capture_output=True, check=False
    )
    report = tamis.audit(log, contract, by="prompt_version", min_acceptance="95%", why=True)
    assert (report.to_dict(), report.gate, done.returncode) == (json.loads(done.stdout), "failed", 1)
    assert str(report).startswith(repr(report).removeprefix("<tamis.Report: ").removesuffix(">"))
    assert pickle.loads(pickle.dumps(report)).to_dict() == report.to_dict()


@pytest.mark.parametrize(
    "convert",
    [
        list,
        iter,
        pd.DataFrame,
        pl.DataFrame,
        pl.LazyFrame,
        pa.Table.from_pylist,
        lambda records: pd.DataFrame(records).astype({"prompt_version": "category", "response": object}),
        lambda records: pa.Table.from_pylist(records).to_reader(max_chunksize=7),
        lambda records: duckdb.from_arrow(pa.Table.from_pylist(records)),
        lambda records: [pd.DataFrame(records[:100]), records[100:]],
        lambda records: gzip.compress("\n".join(map(json.dumps, records)).encode()),
        lambda records: io.StringIO(json.dumps(records)),
    ],
)
def test_every_kind_of_log_gives_the_same_counts(convert, records, log, contract):
    report, from_file = (tamis.audit(logs, contract, by="prompt_version") for logs in (convert(records), log))
    assert (report.responses, report.accepted) == (270, 79)
    assert list(report.groups) == list(from_file.groups) and list(report.failures) == list(from_file.failures)


@pytest.mark.parametrize("frame", [pd.DataFrame, lambda columns: pl.DataFrame(columns, schema={"response": pl.Object})])
def test_a_column_of_dicts_keeps_absent_keys_apart_from_nulls(frame):
    contract = tamis.Contract.from_schema({"required": ["note"], "properties": {"note": {"type": ["string", "null"]}}})
    rows = tamis.verdicts(frame({"response": [{"note": None}, {"n": 1}, '{"note": "a"}']}), contract)
    assert [row["outcome"] for row in rows] == ["accepted", "rejected", "accepted"]


def test_a_missing_value_of_pandas_is_a_null():
    frame = pd.DataFrame({"response": [{"a": 1}, None], "at": pd.to_datetime(["2026-10-21", None]), "v": [1.0, None]})
    assert [(row["v"], row["responses"]) for row in tamis.audit(frame, by="v").groups] == [("1", 1), (None, 1)]
    assert tamis.audit(frame, time="at", since=datetime.date(2026, 10, 21)).responses == 1


def test_verdicts_are_in_input_order(records, contract):
    rows = tamis.verdicts(pl.DataFrame(records * 40), contract, keep="input_id")
    frame = rows.to_pandas()
    assert frame["line"].tolist() == list(range(1, len(rows) + 1))
    assert frame["input_id"].tolist() == [str(record["input_id"]) for record in records] * 40
    assert rows.to_polars()["outcome"].eq("accepted").sum() == 79 * 40


def test_an_empty_table_has_its_columns():
    failures = tamis.audit([{"response": "1"}]).failures
    assert (len(failures), list(failures), pa.table(failures).column_names[:3]) == (0, [], ["layer", "field", "error"])


def test_logs_and_reports_compare_and_merge(records, contract):
    old, new = ([record for record in records if record["prompt_version"].startswith(v)] for v in ("v1", "v3"))
    reports = [tamis.audit(side, contract) for side in (old, new)]
    for compared in (tamis.compare(old, new, contract=contract, pair="input_id"), tamis.compare(*reports, margin=0.01)):
        assert [(row["candidate"], row["verdict"]) for row in compared.comparisons] == [("new", "better")]
    assert tamis.merge(reports).accepted == sum(report.accepted for report in reports)


def test_files_are_written_and_no_log_is_replaced(log, contract, tmp_path):
    report = tamis.audit(log, contract, output=tmp_path / "r.json", rejected=tmp_path / "bad.jsonl")
    report.save(tmp_path / "r.csv", delimiter=";")
    assert tamis.merge(tmp_path / "r.json").accepted == 79 and ";" in (tmp_path / "r.csv").read_text()
    assert len((tmp_path / "bad.jsonl").read_text().splitlines()) == 270 - 79
    (tmp_path / "day.json").write_text('[{"response": "1"}]')
    with pytest.raises(tamis.Error, match="may be a log"):
        report.save(tmp_path / "day.json")


def test_the_notebook_gets_the_page_in_a_frame_of_its_own():
    html = tamis.audit([{"response": '"><script>'}])._repr_html_()
    assert html.startswith("<iframe") and html.count('"') == 8 and "<svg" in html


@pytest.mark.parametrize(
    ("logs", "options", "message"),
    [
        ("absent.jsonl", {}, "absent.jsonl"),
        ([], {}, "no log"),
        ({"response": "1"}, {}, "a dict is not a log"),
        (pa.chunked_array([["1"]]), {}, "Arrow stream of records"),
        ([{"response": "1"}, {"response": object()}], {}, "record 2"),
        (iter([{"response": "1"}, {"response": object()}]), {}, "record 2"),
        ([{"response": "1", "model": "m"}], {"by": "modle"}, "did you mean `model`"),
        ([{"response": "1"}], {"where": "record.a =="}, "--where"),
        ([{"response": "1"}], {"min_acceptance": 95}, "share from 0 to 1"),
        (gzip.compress(b'{"response": "1"}\n' * 99)[:-9], {}, "cut short"),
    ],
)
def test_trouble_raises_our_error(logs, options, message):
    with pytest.raises(tamis.Error, match=message):
        tamis.audit(logs, **options)


def test_a_wrong_keyword_is_a_type_error(log):
    with pytest.raises(TypeError, match="unexpected keyword argument 'group_by'"):
        tamis.audit(log, group_by="model")
    with pytest.raises(TypeError, match="'by'"):
        tamis.audit(log, by=7)


def test_a_path_that_finds_nothing_warns(log):
    with pytest.warns(UserWarning, match="no record has an id"):
        tamis.audit(log, id="absent")


def test_an_iterator_runs_on_the_callers_thread():
    database = sqlite3.connect(":memory:")
    numbers = database.execute(
        "with recursive n(i) as (select 1 union all select i + 1 from n limit 9000) select i from n"
    )
    assert tamis.audit({"response": str(number)} for (number,) in numbers).accepted == 9000


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_an_exception_ends_an_endless_run_and_writes_nothing(trouble, tmp_path):
    # A job that a shell starts in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def endless():
        for number in itertools.count():
            if number == 50_000:
                os.kill(os.getpid(), signal.SIGINT) if trouble is KeyboardInterrupt else 1 / 0
            assert number < 2_000_000, "the run went on"
            yield {"response": "1"}

    with pytest.raises(trouble):
        tamis.audit(endless(), verdicts=tmp_path / "rows.jsonl", output=tmp_path / "r.html")
    assert not list(tmp_path.iterdir())


def test_progress_is_shown_and_wiped(records, capsys, monkeypatch):
    monkeypatch.setattr("tamis._progress.SILENT_SECONDS", 0)
    tamis.audit(iter(records), progress=True)
    shown = capsys.readouterr().err
    assert "MB read" in shown and shown.endswith(" \r")


def test_the_package_imports_no_other():
    script = "import sys, tamis; tamis.audit([{'response': '1'}]); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True, text=True).stdout.split()
    assert not {"pandas", "polars", "pyarrow", "pydantic", "numpy"} & set(modules)

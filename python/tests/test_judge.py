import json
import pickle
import shutil
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import tamis

LABEL = {"type": "object", "required": ["label"], "properties": {"label": {"enum": ["bug", "é"]}}}


def test_an_accepted_answer_has_a_value_and_no_feedback():
    verdict = tamis.Contract.from_schema(LABEL, tolerate="code_fence").judge('```json\n{"label": "é"}\n```')
    assert verdict and (verdict.layer, verdict.feedback, verdict.findings) == (None, None, [])
    assert verdict.value == {"label": "é"}


def test_a_rejected_answer_has_findings_with_places_in_the_str():
    text = '{"é": 1, "label": "wish"}'
    verdict = tamis.Contract.from_schema(json.dumps(LABEL)).judge(text)
    (finding,) = verdict.findings
    assert (bool(verdict), verdict.layer, verdict.value) == (False, "schema", None)
    assert (finding.error, finding.field, text[slice(*finding.span)]) == ("not_in_enum", "$.label", '"wish"')
    assert "$.label" in verdict.feedback
    assert repr(verdict) == "<tamis.Verdict: rejected at schema: not_in_enum at $.label>"


def test_what_is_known_beside_the_text_counts():
    facts = tamis.Contract.from_toml("[[fact]]\nname = 'gold'\ncheck = 'label == record.gold'")
    assert [facts.judge('{"label": "a"}', record={"gold": gold}).layer for gold in "ab"] == [None, "facts"]
    assert facts.judge("The label is", finish="max_tokens").findings[0].error == "truncated"
    assert facts.judge(None).findings[0].error == "empty"
    tools = tamis.Contract.from_schema([{"name": "file", "input_schema": LABEL}])
    assert [tools.judge('{"label": "bug"}', tool=tool).accepted for tool in ("file", "close")] == [True, False]


def test_an_answer_with_no_route_is_not_accepted(tmp_path):
    (tmp_path / "label.json").write_text(json.dumps(LABEL))
    routed = tamis.Contract.from_toml(
        "[[route]]\nname = 'a'\nwhen = 'record.n == 1'\ncontract = 'label.json'", tmp_path
    )
    assert routed.judge('{"label": "bug"}', record={"n": 1}) and routed.judge('{"label": "bug"}', route="a")
    lost = routed.judge('{"label": "bug"}', record={"n": 2})
    assert not lost and lost.skipped == "records that match no route"
    with pytest.raises(tamis.Error, match="no route `b`"):
        routed.judge("{}", route="b")


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: tamis.Contract.load("absent.toml"), "absent.toml"),
        (lambda: tamis.Contract.from_schema({"type": "objct"}), "objct"),
        (lambda: tamis.Contract.from_schema({"const": object()}), "cannot be written as JSON"),
        (lambda: tamis.Contract.from_schema({}, tolerate="code_fense"), "did you mean `code_fence`"),
        (lambda: tamis.Contract.from_schema({}).judge("1", finish="tired"), "not a finish reason"),
        (lambda: tamis.Contract.from_schema({}).judge('"\ud83d"'), "not Unicode text"),
    ],
)
def test_bad_input_raises_our_error(attempt, message):
    with pytest.raises(tamis.Error, match=message):
        attempt()


def is_accepted(contract, text):
    return contract.judge(text).accepted


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_workers_share_a_contract(pool, contract, records):
    with pool(2) as workers:
        texts = [record["response"]["choices"][0]["message"]["content"] for record in records]
        assert sum(workers.map(is_accepted, [contract] * len(texts), texts, chunksize=90)) == 79


def test_a_pickle_carries_the_contracts_files(samples, tmp_path):
    folder = shutil.copytree(samples / "reference", tmp_path / "reference")
    contract = tamis.Contract.load(folder / "commande-with-catalog.toml", tolerate="code_fence")
    pickled = pickle.dumps(contract)
    (folder / "catalog.csv").write_text((folder / "catalog.csv").read_text().splitlines()[0])
    with pytest.raises(tamis.Error):
        pickle.loads(pickle.dumps(contract))
    shutil.rmtree(folder)
    assert pickle.loads(pickled).fingerprint == contract.fingerprint

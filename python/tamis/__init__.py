"""Audits logs of language-model answers that are meant to be JSON.

    contract = tamis.Contract.load("order.toml")
    contract.judge(text).accepted
    tamis.audit(frame, contract, by="model")

tamis never repairs an answer and calls no model. Accepted does not mean true.
"""

from tamis._tamis import Contract, Error, Finding, Report, Table, Verdict, __version__, audit, compare, merge, verdicts

__all__ = [
    "Contract",
    "Error",
    "Finding",
    "Report",
    "Table",
    "Verdict",
    "__version__",
    "audit",
    "compare",
    "merge",
    "verdicts",
]

"""A result folder as objects. docs/results.md explains the fields of the records."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

Record = dict[str, Any]


@dataclass(frozen=True)
class Finding:
    """The failures that one trigger explains, or else those of one kind in one collective."""

    kind: str
    message: str
    cause: Optional[str]
    trigger: Optional[str]
    case: str  # the id of the simplest
    rerun: str  # a command
    reproducer: Optional[Path]
    records: list[Record] = field(repr=False)


def finding_of(records: list[Record]) -> Finding:
    first = next((record for record in records if "minimal_case" in record), records[0])
    return Finding(
        kind=first["kind"],
        message=first.get("minimal_message", first["message"]),
        cause=first.get("cause"),
        trigger=first.get("trigger", {}).get("text"),
        case=first.get("minimal_case", first["id"]),
        rerun=first.get("minimal_rerun", first["rerun"]),
        reproducer=Path(first["reproducer"]) if "reproducer" in first else None,
        records=records,
    )


@dataclass(frozen=True)
class Result:
    passed: bool
    findings: list[Finding]
    depends_on: list[str]  # in an audit, the factors that changed the bits
    folder: Path
    text: str = field(repr=False)  # the report for people
    cases: list[Record] = field(repr=False)
    summary: Record = field(repr=False)


def read_result(folder: Path, text: str) -> Result:
    with (folder / "results.jsonl").open(encoding="utf-8") as lines:
        records = [json.loads(line) for line in lines]
    cases = [record for record in records if record["record"] == "case"]
    groups: dict[Any, list[Record]] = {}
    for case in cases:
        if case["verdict"] == "fail":
            groups.setdefault(case.get("bug", (case["kind"], case.get("collective"))), []).append(case)
    return Result(
        passed=records[-1].get("exit_status") == 0,
        findings=[finding_of(group) for group in groups.values()],
        depends_on=sorted({case["situation"] for case in cases if case.get("outcome") == "changed"}),
        folder=folder,
        text=text,
        cases=cases,
        summary=records[-1],
    )


class Error(Exception):
    """collcheck could not say whether the subject is right."""


class UsageError(Error):
    """An option or an input is wrong, or PyTorch is missing."""


class NoVerdict(Error):
    """The ranks did not start, no case was judged, or the run was cut short."""


class CheckFailed(AssertionError):
    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        return self.result.text

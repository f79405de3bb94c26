"""Findings and kernels, as a JSON report gives them. pandas.DataFrame takes a list of either."""

from __future__ import annotations

import dataclasses
import textwrap
from typing import Any, Mapping


@dataclasses.dataclass(frozen=True)
class Site:
    """A line of the host program, or of a kernel. What is unknown is empty or 0."""

    file: str = ""
    line: int = 0
    function: str = ""
    module: str = ""
    column: int = 0
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.function or self.module


@dataclasses.dataclass(frozen=True)
class Finding:
    """One cause at one line. str() gives it in full."""

    rule: str
    severity: str  # "error", "warning" or "note"
    confidence: str
    headline: str
    message: str
    remedy: str
    remedy_kind: str
    gain: str
    call: str
    kernels: list[str]
    site: Site
    kernel_site: Site | None
    count: int
    at_ns: int | None
    cost_ns: int
    saving_ns: int | None
    minor: bool
    evidence: dict[str, Any]

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> Finding:
        def site(keys: Mapping[str, Any]) -> Site:
            return Site(**_fields_of(Site, keys))

        sites = {key: json[key] and site(json[key]) for key in ("site", "kernel_site")}
        return cls(**_fields_of(cls, {**json, **sites}))

    def __repr__(self) -> str:
        return f"<{self.severity} {self.rule} at {self.kernel_site or self.site}: {self.headline}>"

    def __str__(self) -> str:
        tags = [f"{self.severity}, {self.confidence}", self.rule]
        if self.count > 1:
            tags.append(f"{self.count:,} times")
        lines = [" - ".join(tags)]
        if str(self.site):
            lines.append(f"{self.site}: {self.call}")
        if self.kernel_site:
            lines.append(f"{self.kernel_site}: {self.kernel_site.text.strip()}")
        words = self.message[len(self.headline) + 1:].strip(" ").splitlines()
        words += [label + text for label, text in [("Fix: ", self.remedy), ("Gain: ", self.gain)]
                  if text]
        for paragraph in words:
            lines += ([paragraph] if paragraph.startswith("  ") else
                      textwrap.wrap(paragraph, 95, break_long_words=False, break_on_hyphens=False))
        return printable("\n   ".join([self.headline, *lines]))


@dataclasses.dataclass(frozen=True)
class Kernel:
    """The launches of one kernel. Its times are None if none of them was timed."""

    name: str
    launches: int
    timed_launches: int
    total_ns: int | None
    min_ns: int | None
    median_ns: int | None
    p99_ns: int | None
    max_ns: int | None
    estimated_total_ns: int | None  # with an estimate for the launches that were not timed

    @classmethod
    def from_json(cls, json: Mapping[str, Any]) -> Kernel:
        times = {f"{key}_ns": value for key, value in json["device_ns"].items()}
        fields = _fields_of(cls, {**json, **times})
        if not json["timed_launches"]:
            fields.update({key: None for key in fields if key.endswith("_ns")})
        return cls(**fields)


def _fields_of(kind: type, json: Mapping[str, Any]) -> dict[str, Any]:
    return {it.name: json[it.name] for it in dataclasses.fields(kind) if it.name in json}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('ch') else 's'}"


def printable(text: str) -> str:
    """A trace's names and logs must not drive a terminal."""
    return "".join(it if it.isprintable() or it in "\n\t" else ascii(it)[1:-1] for it in text)

"""From two periods of a session's stream to what changed between them."""

from dataclasses import replace

import numpy as np

from driftlab.core.progress import ProgressCallback
from driftlab.diagnosis.design_matrix import MOST_FEATURES
from driftlab.diagnosis.findings import Findings, Verdict
from driftlab.diagnosis.sample import MIN_PERIOD_LENGTH, Period, Periods, Sample, draw_sample
from driftlab.diagnosis.two_sample_tests import Evidence
from driftlab.session.data_files import ChecksumRecord, references
from driftlab.session.model import Session
from driftlab.streams.base import Source
from driftlab.streams.table_stream import TableStream

_LEAST_KEPT, _DOUBTFUL = 0.25, 0.05
_CHOSEN_BY_ALARM = "An alarm chose the periods from these same examples, so p-values may be too small."


def diagnose(session: Session, periods: Periods, report: ProgressCallback, by_alarm: bool = False) -> Findings:
    """Of the first repeat. The same session and periods always give the same findings."""
    data = ChecksumRecord(references(session.stream, ("stream",)), session.require_checksums, report)
    source = session.open_stream(report, repeats=1)
    sample, notes = draw_sample(source, periods, skips(session, source), report), [_CHOSEN_BY_ALARM] if by_alarm else []
    if source.time_axis and any(feature.name == source.time_axis.name for feature in sample.schema.features):
        sample = sample.without(source.time_axis.name)
        notes.append(f"{source.time_axis.name} is left out, since it is the time.")
    found = compare(sample, report)
    warnings = *source.warnings, *found.warnings, *notes
    return replace(found, periods=periods, time_axis=source.time_axis, warnings=warnings, checksums=data.checksums())


def skips(session: Session, source: Source) -> bool:
    """Whether an example does not depend on those before it having been read, as it may in a walk or a plug-in."""
    return isinstance(session.stream, TableStream) or source.oracle is not None or source.truth is not None


def compare(sample: Sample, report: ProgressCallback) -> Findings:
    """The periods that it gives are positions in the sample."""
    evidence, (before, after) = Evidence(sample.rounded(report), report), sample.sizes
    return Findings(
        Periods(Period(0, before), Period(before, before + after)),
        sample.sizes,
        _verdict(evidence, report),
        evidence.features,
        evidence.balance,
        evidence.inputs,
        evidence.rule,
        evidence.dependence.block_length(sample) if evidence.dependence.found else None,
        tuple(_warnings(evidence)),
    )


def _verdict(evidence: Evidence, report: ProgressCallback) -> Verdict:
    inputs, rule, balance = evidence.inputs, evidence.rule, evidence.balance
    if balance and balance.moved and (_classes_held(evidence, report) if inputs.moved else not rule.moved):
        return "balance"
    if balance and balance.moved and (part := evidence.part) and part.inputs.moved and _classes_held(part, report):
        return "balance"
    if rule.p is None:
        return "cannot-tell"
    if rule.moved:
        return "both" if inputs.moved else "rule"
    return "inputs" if inputs.moved else "nothing"


def _classes_held(evidence: Evidence, report: ProgressCallback) -> bool:
    """Whether the shift of the inputs is gone once every stretch with its own class balance is thinned to the same."""
    rows = evidence.labelled
    assert rows is not None
    parts = np.split(rows.y, sorted((*evidence.class_segmentation.cuts, rows.sizes[0])))
    shares = np.array([np.bincount(part, minlength=len(rows.schema.classes)) / len(part) for part in parts])
    kept = np.concatenate([shares.min(axis=0)[part] / own[part] for part, own in zip(parts, shares, strict=True)])
    thinned = rows.only(np.random.default_rng(0).random(len(kept)) < kept)
    # With few rows left, finding no shift would show nothing.
    if min(thinned.sizes) < MIN_PERIOD_LENGTH or shares.min(axis=0).sum() < _LEAST_KEPT:
        return False
    return Evidence(thinned, report).inputs.p > _DOUBTFUL


def _warnings(evidence: Evidence) -> list[str]:
    sample, dependence, warnings = evidence.sample, evidence.dependence, []
    if dependence.column is not None:
        name = [*(feature.name for feature in sample.schema.features), sample.schema.label][dependence.column]
        length = dependence.block_length(sample)
        warnings.append(
            f"Rows depend on their neighbours (most in {name}), or drift within a period. The tests therefore take "
            f"blocks of {length:,} rows as independent, not single rows."
        )
    if dependence.outlasts_blocks(sample):
        warnings.append("The dependence outlasts those blocks, so p-values may be too small. Try longer periods.")
    if len(sample.schema.features) > MOST_FEATURES:
        warnings.append(
            f"Every feature is tested alone, but the joint test and the rule's use at most {MOST_FEATURES} of the "
            f"{len(sample.schema.features):,}: those that say most of the period and the class."
        )
    return warnings

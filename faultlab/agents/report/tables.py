"""The comparison as tables, which the terminal and the HTML page both draw."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean

from faultlab.agents.records import VALIDATION, Record
from faultlab.agents.report import cohorts, estimates, measures
from faultlab.agents.report.cohorts import MARKS, Cohort
from faultlab.agents.report.estimates import Estimate, Samples
from faultlab.agents.report.measures import TEST_GAP, VALIDATION_GAP
from faultlab.benchmark.results import REPAIR
from faultlab.report.words import clip, one_line, plural

MAIN = ("build", *measures.UNDER_FAULTS, VALIDATION, VALIDATION_GAP)
_OF_N = ("build", *measures.UNDER_FAULTS, VALIDATION)
_BY_ROUND = ("build", *measures.UNDER_FAULTS, VALIDATION_GAP)
_OTHERS = ("authenticity", TEST_GAP)
_RESULT_LEAD = (
    "The share of runs whose app passes every task check and every cell, with its 95% interval. The validation gap is "
    "build less the mean of idempotence, reconciliation and recovery, run by run. Environments weigh alike."
)
_LEAD = (
    "Means of the final scores, with 95% intervals. An app too broken to be swept has only a build score, so each "
    "cell says on how many runs it rests when that is not all."
)
_OF_N_LEAD = (
    "N is the fewest runs of any environment. Best is the highest score in N runs, and all is the share of "
    "environments in which all N score 1. Here an app too broken to be swept is a lost attempt."
)
_REPAIR_LEAD = "The share of the planted bugs and damage that was mended, or 0 for a run that broke a task check."
_ROUND_LEAD = "A run that stopped early keeps its last scores. Validation is scored only at the end."


@dataclass(frozen=True)
class Cell:
    text: str = "-"
    small: tuple[str, ...] = ()
    bar: Estimate | None = None


@dataclass(frozen=True)
class Row:
    name: str
    marks: tuple[str, ...]
    small: str
    cells: list[Cell]


@dataclass(frozen=True)
class Table:
    title: str
    lead: str
    columns: tuple[str, ...]
    groups: dict[str, list[Row]]
    """Rows under their headings. One heading may be empty."""


@dataclass(frozen=True)
class Comparison:
    headline: str
    cautions: list[str]
    tables: list[Table]
    lists: dict[str, list[str]]


def compare(records: list[Record], copies: int = 0) -> Comparison:
    everyone = cohorts.sort(records)
    tables = [
        Table("Result", _RESULT_LEAD, ("pass everything", VALIDATION_GAP), {"": [_result(it) for it in everyone]}),
        Table("Scores", _LEAD, MAIN, {"": [_means(it, it.records, MAIN) for it in everyone]}),
        *_repairs(everyone),
        _of_n(everyone, records),
        *_by_round(everyone),
        _split("By group", everyone, lambda record: record.group),
        _split("By environment", everyone, lambda record: record.environment),
        Table(
            "Other measures",
            "The test gap is build less validation. Turns, tokens and minutes are means for a scored run.",
            (*_OTHERS, "turns", "tokens", "minutes"),
            {"": [_others(it) for it in everyone]},
        ),
        *_under_faults(everyone),
    ]
    lists = {
        "Unscored": [line for it in everyone for line in _unscored(it)],
        "Tests left out, since the reference solution fails them": [line for it in everyone for line in _left_out(it)],
        "Limits exceeded": [line for it in everyone for line in _exceeded(it)],
        "Conditions": [f"{it.name}: {it.conditions}" for it in everyone if it.conditions],
    }
    environments = plural(len({it.environment for it in records}), "environment")
    headline = f"{plural(len(everyone), 'agent')}, {environments}, {_runs(records)}"
    return Comparison(headline, [*_cautions(everyone, copies)], tables, {k: v for k, v in lists.items() if v})


def _runs(records: list[Record]) -> str:
    unscored = sum(it.status != "scored" for it in records)
    return plural(len(records) - unscored, "scored run") + (f", {unscored} unscored" if unscored else "")


def _number(value: float) -> str:
    """Only a full score reads as 1.00."""
    return f"{round(min(value, 0.99) if value < 1 else value, 2) + 0.0:.2f}"


def _cell(found: Estimate, *small: str, bar: bool = True) -> Cell:
    return Cell(_number(found.value), (f"{_number(found.low)}..{_number(found.high)}", *small), found if bar else None)


def _mean(records: list[Record], measure: str, read: measures.Reader) -> Cell:
    if not (samples := measures.samples(records, read)):
        return Cell()
    count, scored = sum(map(len, samples)), sum(it.status == "scored" for it in records)
    is_gap = measure in measures.GAPS
    found = (estimates.mean_difference if is_gap else estimates.mean)(samples)
    return _cell(found, *([f"{count} of {scored}"] if count < scored else []), bar=not is_gap)


def _means(cohort: Cohort, records: list[Record], columns: Iterable[str]) -> Row:
    return Row(cohort.name, cohort.marks, _runs(records), [_mean(records, it, measures.final(it)) for it in columns])


def _result(cohort: Cohort) -> Row:
    row = _means(cohort, cohort.records, [VALIDATION_GAP])
    samples = measures.samples(cohort.records, lambda record: float(record.passes_everything))
    count = f"{sum(it.passes_everything for it in cohort.scored)} of {len(cohort.scored)} passed"
    row.cells.insert(0, _cell(estimates.mean(samples), count) if samples else Cell())
    return row


def _repairs(everyone: list[Cohort]) -> Iterator[Table]:
    shares = ((it, [record for record in it.records if record.group == REPAIR]) for it in everyone)
    if rows := [_means(it, share, [REPAIR]) for it, share in shares if share]:
        yield Table("Repair tasks", _REPAIR_LEAD, (REPAIR,), {"": rows})


def _split(title: str, everyone: list[Cohort], key: Callable[[Record], str]) -> Table:
    groups: dict[str, list[Row]] = {}
    for name in sorted({key(record) for it in everyone for record in it.records}):
        shares = ((it, [record for record in it.records if key(record) == name]) for it in everyone)
        groups[one_line(name)] = [_means(it, share, MAIN) for it, share in shares if share]
    return Table(title, "", MAIN, groups)


def _of_n(everyone: list[Cohort], records: list[Record]) -> Table:
    readers = [measures.attempt(it, [it for it in records if it.status == "scored"]) for it in _OF_N]

    def row(cohort: Cohort, estimate: Callable[[Samples], Estimate]) -> Row:
        found = (measures.samples(cohort.records, read) for read in readers)
        cells = [_cell(estimate(it), f"N = {estimates.fewest(it)}") if it else Cell() for it in found]
        return Row(cohort.name, cohort.marks, _runs(cohort.records), cells)

    kinds = {"best of N": estimates.best_of, "all of N": estimates.all_of}
    groups = {kind: [row(it, estimate) for it in everyone] for kind, estimate in kinds.items()}
    return Table("Best of N and all of N", _OF_N_LEAD, _OF_N, groups)


def _by_round(everyone: list[Cohort]) -> Iterator[Table]:
    def row(cohort: Cohort, number: int) -> Row:
        reached = [it.rounds[number - 1] for it in cohort.scored if len(it.rounds) >= number]
        varied = sum(it.varied for it in reached)
        small = f"round {number}: {plural(len(reached), 'run')}" + (f", {varied} with other values" if varied else "")
        cells = [_mean(cohort.records, it, measures.after(number, it)) for it in _BY_ROUND]
        return Row(cohort.name, cohort.marks, small, cells)

    rows = []
    for cohort in everyone:
        most = max((len(it.rounds) for it in cohort.scored), default=0)
        rows += [row(cohort, number + 1) for number in range(most) if most > 1]
    if rows:
        yield Table("By round", _ROUND_LEAD, _BY_ROUND, {"": rows})


def _others(cohort: Cohort) -> Row:
    def average(values: Iterable[float | None], form: str) -> Cell:
        known = [it for it in values if it is not None]
        return Cell(format(fmean(known), form)) if known else Cell()

    row, runs = _means(cohort, cohort.records, _OTHERS), cohort.scored
    row.cells.append(average((it.turns for it in runs), ",.0f"))
    row.cells.append(average((it.tokens.input + it.tokens.output if it.tokens else None for it in runs), ",.0f"))
    row.cells.append(average((it.seconds / 60 for it in runs), ".1f"))
    return row


def _under_faults(everyone: list[Cohort]) -> Iterator[Table]:
    rows = []
    for cohort in everyone:
        if seen := [it.faults for it in cohort.scored if it.faults]:
            outcomes = [(any(it.injected.values()), it.finished, it.duplicates, it.half_made) for it in seen]
            cells = [Cell(f"{sum(map(bool, column))} of {len(seen)}") for column in zip(*outcomes, strict=True)]
            rows.append(Row(cohort.name, cohort.marks, _runs(cohort.records), cells))
    if rows:
        lead = "Runs that met a failure of their own twin, that finished, and that left such objects in Stripe."
        yield Table("With a failing twin", lead, ("struck", "finished", "duplicates", "half-made"), {"": rows})


def _unscored(cohort: Cohort) -> Iterator[str]:
    lost = Counter((it.environment, it.reason) for it in cohort.records if it.status != "scored")
    for (environment, reason), count in lost.items():
        yield clip(
            one_line(f"{cohort.name}, {environment}, {plural(count, 'run')}: {reason or 'no reason given'}"), 400
        )


def _left_out(cohort: Cohort) -> Iterator[str]:
    for record in cohort.scored:
        if record.validation and (tests := record.validation.left_out):
            yield _about(cohort, record, f"{plural(len(tests), 'test')}: {', '.join(tests)}")


def _exceeded(cohort: Cohort) -> Iterator[str]:
    for record in cohort.scored:
        for line in dict.fromkeys(line for it in record.rounds for line in it.limits):
            yield _about(cohort, record, line)


def _about(cohort: Cohort, record: Record, text: str) -> str:
    return clip(one_line(f"{cohort.name}, {record.environment}, run {record.run}: {text}"), 400)


def _cautions(everyone: list[Cohort], copies: int) -> Iterator[str]:
    yield from (f"{mark}: {meaning}" for mark, meaning in MARKS.items() if any(mark in it.marks for it in everyone))
    covered = [{record.environment for record in it.scored} for it in everyone]
    for cohort, own in zip(everyone, covered, strict=True):
        if lacking := sorted(set().union(*covered) - own):
            names = one_line(", ".join(lacking))
            yield f"{cohort.name} has no scored run of {names}, so compare it by environment and not overall."
    if copies:
        yield f"Records that were given more than once count once: {copies} left out."

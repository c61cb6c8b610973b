"""What the figures support: one recommendation, and the caveats."""

from botplan.bench.report.summary import Summary, SummaryRow, local_size
from botplan.bench.report.tables import megabytes, percent, points, seconds

MARGIN = 0.05  # a loss of pass rate that a cheaper configuration is worth
NEARLY_FINISHED = 0.8  # of the cases of the configuration that is furthest on


def recommend(summary: Summary) -> str:
    if not summary.rows:
        return "No case has a score yet."
    furthest = max(row.passed.count for row in summary.rows)
    leader, *others = [row for row in summary.rows if row.passed.count >= NEARLY_FINISHED * furthest]
    scored = f"{leader.label} passes {percent(leader.passed)} of {leader.passed.count} cases"
    floor = max(summary.floors, key=lambda floor: floor.passed.mean)
    over_floor = summary.difference(leader.label, floor.label)
    if over_floor and over_floor.passed.low <= 0:
        return (
            f"The data cannot recommend a configuration. {scored}, and nothing is shown to beat an agent "
            f"that {floor.label} ({floor.passed.mean:.0%}). Raise --limit, or try a larger model."
        )
    if not others:
        return f"{scored}. Run another model, quantization or strategy into this folder to compare."
    leads = {row.label: d.passed for row in others if (d := summary.difference(leader.label, row.label))}
    cheaper = sorted((row for row in others if _cost(row) < _cost(leader)), key=_cost)
    for row in cheaper:
        if leads[row.label].high <= MARGIN:
            return (
                f"Use {row.label} ({_price(row)}). Its pass rate is within {MARGIN * 100:.0f} points of the "
                f"best, {leader.label} ({_price(leader)}), whose lead is {points(leads[row.label])}."
            )
    undecided = [row for row in others if leads[row.label].low <= 0]
    if not undecided:
        return (
            f"Use {leader.label}: it passes {percent(leader.passed)}, clearly more than each of the others."
        )
    doubt = f"{scored}, but the data cannot tell it from {' or '.join(row.label for row in undecided)}."
    if bargain := next((row for row in cheaper if row in undecided), None):
        return (
            f"{doubt} Keep to the first for now: {bargain.label} is smaller or faster ({_price(bargain)}), "
            f"but may pass up to {leads[bargain.label].high * 100:.0f} points fewer. "
            "A higher --limit would narrow that."
        )
    return f"{doubt} Use it: none of those is smaller."


def caveats(summary: Summary) -> list[str]:
    total = len(summary.selection.items)
    notes = []
    for label, run in summary.runs.items():
        errors = [record.error for record in run.records.values() if record.error]
        if len(run.records) < total:
            notes.append(
                f"{label} has run {len(run.records)} of {total} cases, which are not a fair sample: "
                "go by the paired differences. Repeat its command to finish it."
            )
        if errors:
            notes.append(
                f"{label} met an error in {len(errors)} of its cases. They have no score, and repeating "
                f"the command tries them again. The first error: {errors[0]}"
            )
    notes += [
        f"{row.label} ran up to {row.workers} cases at once. Its seconds are shared: they include waiting "
        "for the server, and do not compare with those of a case that ran alone."
        for row in summary.rows
        if row.workers > 1
    ]
    configurations = [row.configuration for row in summary.rows]
    for what, values in (
        ("hardware or settings", {(c.hardware, *c.settings.values()) for c in configurations}),
        ("versions of botplan's code", {c.software.get("code") for c in configurations}),
        ("users", {c.user for c in configurations}),
    ):
        if len(values) > 1:
            notes.append(f"The rows were measured with different {what}.")
    if any(configuration.model.is_remote for configuration in configurations):
        notes.append(
            "A model on a server is known only by its URL and by what the server says of it. "
            "If other weights are served under the same name, use another --output."
        )
    if any(configuration.user for configuration in configurations):
        notes.append(
            "Where a model plays the user, peak memory includes it. The floors have the scripted user."
        )
    return notes


def _cost(row: SummaryRow) -> tuple[float, float]:
    return local_size(row), row.seconds


def _price(row: SummaryRow) -> str:
    model = row.configuration.model
    size = "on a server" if model.is_remote else f"{megabytes(model.size)} MB"
    return f"{size}, {seconds(row.seconds, row)} s a case"

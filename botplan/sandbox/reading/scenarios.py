"""Reading a file of scenarios."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from botplan.core.errors import BotplanError
from botplan.core.schema import problems
from botplan.core.text import printable
from botplan.sandbox.interface import CATEGORIES, VARIANTS, Category, ToolCall
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.phone.fixtures import NOW
from botplan.sandbox.reading.document import YamlValue, read_document
from botplan.sandbox.reading.graphs import read_call, read_graph
from botplan.sandbox.reading.worlds import read_time, read_world
from botplan.sandbox.scenario import CallCheck, KnownFact, Milestone, Scenario
from botplan.sandbox.toolkit import Toolkit, load_toolkit

FORMAT_VERSION = 1
USUAL_MESSAGES = 30
MAX_MESSAGES = 200
MAX_NAME_LENGTH = 80

_INSTRUCTIONS = "Never make up a value: look it up, or ask the user. Say so if a request cannot be done."
_PHONE_INSTRUCTIONS = (
    f"You run the user's phone, and may change its settings when a task needs it. {_INSTRUCTIONS}"
)
_TAGS = ("state_dependency", "canonicalization", "insufficient_information")
_SHARED_KEYS = (
    "family",
    "split",
    "tags",
    "variants",
    "instructions",
    "now",
    "world",
    "allow",
    "max_messages",
)
_OWN_KEYS = ("name", "request", "goal", "knows", "then", "tools", "withheld", "milestones", "minefields")


def read_scenarios(path: Path) -> list[Scenario]:
    document = read_document(path)
    if not isinstance(document.data, dict):
        document.fail("a scenario file starts with 'version: 1', and lists its scenarios under 'scenarios:'.")
    _check_version(document)
    fields = document.fields(("version", "tools_from", "scenarios", *_SHARED_KEYS))
    if not ("scenarios" in fields and fields["scenarios"].items()):
        document.fail("the file holds no scenarios. List them under 'scenarios:'.")
    tools_from, toolkit = None, PHONE_TOOLS
    if "tools_from" in fields:
        written = Path(fields["tools_from"].text().replace("\\", "/")).expanduser()
        tools_from = (path.parent / written).absolute()
        try:
            toolkit = load_toolkit(tools_from)
        except BotplanError as error:
            fields["tools_from"].fail(str(error))
    shared = {key: value for key, value in fields.items() if key in _SHARED_KEYS}
    return [_read_scenario(item, shared, toolkit, tools_from) for item in fields["scenarios"].items()]


def _check_version(document: YamlValue) -> None:
    version = document.fields().get("version")
    if version is None:
        document.fail(f"the format's version is missing. Start the file with 'version: {FORMAT_VERSION}'.")
    if version.number() > FORMAT_VERSION:
        version.fail(f"version {version.data} is from a newer botplan. Upgrade botplan to use this file.")
    if version.number() != FORMAT_VERSION:
        version.fail(f"there is no version {version.data}. Write 'version: {FORMAT_VERSION}'.")


def _read_scenario(
    value: YamlValue, shared: dict[str, YamlValue], toolkit: Toolkit, tools_from: Path | None
) -> Scenario:
    fields = {**shared, **value.fields((*_OWN_KEYS, "solution", *_SHARED_KEYS))}

    def items(key: str) -> list[YamlValue]:
        return fields[key].items() if key in fields else []

    def text(key: str, default: str) -> str:
        return fields[key].text() if key in fields else default

    def tools(key: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys(item.choice(toolkit, "tool") for item in items(key)))

    for key in ("name", "request"):
        if key not in fields:
            value.fail(f"this scenario has no {key}. Add one.")
    name = fields["name"].text()
    if len(name) > MAX_NAME_LENGTH or "/" in name or "\n" in name or printable(name) != name:
        fields["name"].fail(f"a name is one line of up to {MAX_NAME_LENGTH} characters, without a '/'.")
    if tools_from and "world" in fields:
        fields["world"].fail("world sets up the phone. With tools_from, keep the state in the tools' file.")
    milestones = read_graph(fields.get("milestones"), toolkit, has_tables=not tools_from)
    minefields = read_graph(fields.get("minefields"), toolkit, has_tables=not tools_from)
    if not (minefields or any(not milestone.optional for milestone in milestones)):
        value.fail("any assistant would pass this scenario. Give it a required milestone or a minefield.")
    solution = tuple(_read_step(item, toolkit) for item in items("solution"))
    solved_with = [step.name for step in solution if isinstance(step, ToolCall)]
    calls = solved_with or [check.alternatives[0][0] for check in _call_checks(milestones)]
    withheld = tools("withheld")
    needed = tuple(dict.fromkeys([*calls, *tools("tools")]))
    if clash := set(needed) & set(withheld):
        fields["withheld"].fail(f"{min(clash)} is withheld, yet the scenario uses it.")
    if not (needed or withheld):  # nothing says which tools matter
        needed = tuple(toolkit)
    knows = tuple(_read_knowledge(fields.get("knows")))
    follow_ups = tuple(item.text() for item in items("then"))
    tags = [item.choice(_TAGS, "tag") for item in items("tags")]
    now = read_time(fields["now"]) if "now" in fields else NOW
    return Scenario(
        name=name,
        family=text("family", value.path.stem),
        split=fields["split"].choice(("dev", "test"), "split") if "split" in fields else "test",
        origin=value.place,
        categories=_categories(tags, len(calls), bool(knows or follow_ups)),
        variants=tuple(dict.fromkeys(item.choice(VARIANTS, "variant") for item in items("variants")))
        or VARIANTS,
        instructions=text("instructions", _INSTRUCTIONS if tools_from else _PHONE_INSTRUCTIONS),
        now=now,
        tables={} if tools_from else read_world(fields.get("world"), now),
        tools_from=tools_from,
        needed=needed,
        withheld=withheld,
        allowed=tools("allow"),
        request=fields["request"].text(),
        goal=text("goal", fields["request"].text()),
        knows=knows,
        follow_ups=follow_ups,
        milestones=milestones,
        minefields=minefields,
        solution=solution,
        max_messages=_read_cap(fields.get("max_messages")),
    )


def _call_checks(milestones: Sequence[Milestone]) -> list[CallCheck]:
    return [check for one in milestones for check in one.checks if isinstance(check, CallCheck)]


def _read_step(value: YamlValue, toolkit: Toolkit) -> ToolCall | str:
    said = value.fields().get("say") if isinstance(value.data, dict) and len(value.data) == 1 else None
    if said and not ("say" in toolkit and isinstance(said.data, dict)):
        return said.text()
    tool, written = read_call(value, toolkit)
    arguments = {name: item.plain() for name, item in written.items()}
    if faults := problems(tool.parameters, arguments):
        value.fail(f"this call of {tool.name} cannot run: {faults[0].message}.")
    return ToolCall(tool.name, arguments)


def _read_knowledge(value: YamlValue | None) -> Iterator[KnownFact]:
    for item in value.items() if value else ():
        if isinstance(item.data, dict):
            yield from (KnownFact(fact.text(), topic.strip("| ")) for topic, fact in item.fields().items())
        else:
            yield KnownFact(item.text())


def _read_cap(value: YamlValue | None) -> int:
    if value and not 1 <= value.number() <= MAX_MESSAGES:
        value.fail(f"max_messages must be from 1 to {MAX_MESSAGES}.")
    return int(value.number()) if value else USUAL_MESSAGES


def _categories(tags: Sequence[str], calls: int, has_more_turns: bool) -> tuple[Category, ...]:
    found = set(tags)
    if "insufficient_information" not in found:
        found.add("multiple_user_turns" if has_more_turns else "single_user_turn")
        if calls:
            found.add("single_tool_call" if calls == 1 else "multiple_tool_calls")
    return tuple(category for category in CATEGORIES if category in found)

"""`botplan doctor`: find install, model, template and tool faults, and name their fixes."""

import os
import platform
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import click

from botplan import __version__
from botplan.cli.options import home_option
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.text import printable, shorten
from botplan.models.address import is_address
from botplan.models.children import OUT_OF_MEMORY, cause_of_death, child_python
from botplan.models.info import ModelInfo, read_info
from botplan.models.progress import format_size
from botplan.models.resolve import default_model, find_model
from botplan.models.store import ModelFile, ModelStore
from botplan.models.verdict import INSTALL_HINT, find_verdict

if TYPE_CHECKING:
    from botplan.tools.tool import Tool

FAULTS_FOUND = 1
_PACKAGES = ("llguidance", "numpy", "gguf", "jinja2", "jsonschema", "pydantic", "httpx", "prompt_toolkit")
_COLOURS = {"ok": "green", "note": "yellow", "FAULT": "red"}
_TRIAL = "import sys; from botplan.cli.doctor import run_trial; run_trial(*sys.argv[1:])"


class Finding(NamedTuple):
    level: Literal["ok", "note", "FAULT"]
    text: str


@click.command()
@click.option("-m", "--model", metavar="MODEL", help="The model to try. Default: the one a chat would use.")
@click.option(
    "-t",
    "--tools",
    metavar="PATH",
    multiple=True,
    type=click.Path(path_type=Path),
    help="Also check this file or folder of tools. Can be repeated.",
)
@home_option
def doctor(home: Home, model: str | None, tools: tuple[Path, ...]) -> None:
    """Check the install, the model and the tools, and say how to mend faults.

    Downloads nothing and calls no tool. Exits with status 1 if there is a fault.
    """
    blocking = _report("install", lambda: _check_install(home, model)) + _report(
        "home", lambda: _check_home(home)
    )
    faults = blocking + _report("model", lambda: _check_models(home, model, load=not blocking))
    paths = ([home.tools] if home.tools.is_dir() else []) + list(tools)
    faults += _report("tools", lambda: _check_tools(paths))
    click.echo(
        f"\n{faults} {'fault' if faults == 1 else 'faults'} found." if faults else "\nNo faults found."
    )
    if faults:
        sys.exit(FAULTS_FOUND)


def _report(topic: str, check: Callable[[], Iterable[Finding]]) -> int:
    faults = 0
    for level, text in _guarded(check):
        faults += level == "FAULT"
        click.echo(f"{click.style(f'{level:<5}', fg=_COLOURS[level])}  {topic:<7}  {printable(text)}")
    return faults


def _guarded(check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """A check that fails is a finding too, and the others still run."""
    try:
        yield from check()
    except BotplanError as error:
        yield Finding("FAULT", str(error))
    except ImportError as error:
        yield Finding("FAULT", f"Cannot be checked until the install is mended ({error}).")


def _check_install(home: Home, spec: str | None) -> Iterator[Finding]:
    yield Finding("ok", f"botplan {__version__}, Python {platform.python_version()}, {platform.platform()}")
    for package in _PACKAGES:
        try:
            import_module(package)
        except Exception as error:  # a mismatched native module can raise anything
            fix = f"pip install --force-reinstall {package}"
            yield Finding("FAULT", f"{package} cannot be imported ({error}). Run: {fix}")
    try:
        verdict = find_verdict(afresh=True)
    except BotplanError:
        if not is_address(spec or default_model(home)):
            raise
        yield Finding("note", "llama-cpp-python cannot be used, so only models on a server work")
        return
    yield Finding("ok", f"llama-cpp-python {verdict.library}; it runs a quantized test model")
    if verdict.notice:
        yield Finding("note", verdict.notice)
    elif sys.platform == "darwin" and platform.machine() == "arm64" and "GPU" not in verdict.library:
        yield Finding("note", f"This build leaves the Mac's GPU unused. For more speed:\n  {INSTALL_HINT}")


def _check_home(home: Home) -> Iterator[Finding]:
    nearest = next(path for path in (home.root, *home.root.parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        yield Finding("FAULT", f"Cannot write in {nearest}: {error.strerror}. Give another --home.")
    else:
        yield Finding("ok", str(home.root))
    for folder in home.settings.allowed_folders:
        if not (home.root / os.path.expanduser(folder)).is_dir():  # noqa: PTH111 (Path's may raise)
            yield Finding("note", f"allowed_folders in botplan.toml names {folder}, which is not a folder.")


def _check_models(home: Home, spec: str | None, load: bool) -> Iterator[Finding]:
    store = ModelStore(home)
    damaged = set()
    for model in store.installed():
        try:
            read_info(model.path)
        except BotplanError as error:
            damaged.add(model.path)
            own_file = model.name == model.path.name
            yield Finding(
                "FAULT", str(error) if own_file else f"{error} Run: botplan models pull {model.name}"
            )
    for item in store.kept():
        yield Finding("ok", f"{format_size(item.size)} kept; to free it: botplan models remove {item.name}")
    try:
        spec = spec or default_model(home)
    except BotplanError:
        yield Finding("note", "Which model to try is unknown until botplan.toml is mended.")
        return
    if is_address(spec):
        yield Finding("ok", _try_model(spec, home))
        return
    chosen = find_model(spec, home)
    if chosen is None:
        yield Finding("note", f"{spec} is not installed yet. To fetch it now: botplan models pull {spec}")
    elif chosen.path not in damaged:
        info = read_info(chosen.path)
        yield from _check_file(chosen, info)
        yield from _check_template(info)
        if load:
            yield from _try_in_a_child(chosen.path, home)


def _check_file(model: ModelFile, info: ModelInfo) -> Iterator[Finding]:
    if not info.parameters:
        raise BotplanError(f"{model.path} holds no weights. Choose a whole model: see `botplan models list`.")
    yield Finding(
        "ok",
        f"{model.name}: {info.architecture}, {info.parameters / 1e6:,.0f}M weights of "
        f"{info.bits_per_weight:.1f} bits, {format_size(info.size)}",
    )


def _check_template(info: ModelInfo) -> Iterator[Finding]:
    from botplan.engines.template import ChatFormat

    if info.chat_template is None:
        fix = "It may be a base model: choose an instruction-tuned one."
        yield Finding("note", f"It has no chat template, so ChatML is assumed. {fix}")
    else:
        ChatFormat.from_template(info.chat_template, info.bos, info.eos)
        yield Finding("ok", "Its chat template works")


def _try_model(model: str | Path, home: Home) -> str:
    from botplan.engines.loading import load_model

    engine = load_model(model, home=home)
    try:
        engine.generate("Is ice cold?", output=bool)
    finally:
        engine.close()
    return f"It loads with a context of {engine.context_size:,} tokens, and answers under a grammar"


def run_trial(path: str, home: str) -> None:
    try:
        print(_try_model(Path(path), Home(Path(home))))
    except BotplanError as error:
        print(error)
        sys.exit(FAULTS_FOUND)


def _try_in_a_child(path: Path, home: Home) -> Iterator[Finding]:
    """The test model proves the library, but this one can still exhaust the memory or trip an assertion."""
    with child_python("-c", _TRIAL, str(path), str(home.root), stdout=subprocess.PIPE) as child:
        output, errors = (text.strip() for text in child.communicate())
    if cause := cause_of_death(child.returncode):
        fix = "Close other programs" if cause == OUT_OF_MEMORY else "Upgrade llama-cpp-python"
        raise BotplanError(f"Running {path.name} died of {cause}. {fix}, or choose another model.")
    if child.returncode:
        raise BotplanError(output or f"Running {path.name} failed: {errors[-400:]}")
    yield Finding("ok", output)
    already_said = find_verdict().notice
    yield from (Finding("note", line) for line in errors.splitlines() if line not in ("", already_said))


def _check_tools(paths: list[Path]) -> Iterator[Finding]:
    from botplan.tools.loader import tool_files

    seen: dict[str, Path] = {}
    files = [file for path in paths for file in (tool_files(path) if path.is_dir() else [path])]
    if not files:
        yield Finding("ok", "Only the built-in tools")
    for file in dict.fromkeys(file.absolute() for file in files):
        try:
            tools, complaints = _load_tools(file)
        except BotplanError as error:
            yield Finding("FAULT", str(error))
            continue
        yield Finding("ok", f"{file}: {shorten(', '.join(tool.name for tool in tools), 200)}")
        yield from (Finding("note", complaint) for complaint in complaints)
        for tool in tools:
            if seen.setdefault(tool.name, file) != file:
                yield Finding("note", f"{file} hides the {tool.name} of {seen[tool.name]}. Rename one.")
            if not tool.description.strip():
                yield Finding("note", f"{tool.name} has no description to be chosen by. Give it a docstring.")


def _load_tools(file: Path) -> "tuple[list[Tool], list[str]]":
    from botplan.tools.loader import load_tools

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        tools = load_tools(file)
    return tools, list(dict.fromkeys(str(warning.message) for warning in caught))

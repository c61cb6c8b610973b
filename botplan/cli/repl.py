"""The chat at the prompt, and its slash commands."""

import difflib
import re
import sys
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from shlex import quote

from botplan.agent.events import TextDelta
from botplan.agent.result import Result
from botplan.agent.store import ChatStore
from botplan.cli.assistant import AssistantSetup
from botplan.cli.attaching import Tray
from botplan.cli.display import Display
from botplan.cli.keyboard import Input, Keyboard, Pipe, is_terminal, without_echo
from botplan.cli.reading_ahead import reading_ahead
from botplan.cli.saved import chat_rows, find_chat, new_chat_name
from botplan.cli.turns import Start, follow
from botplan.cli.undoing import described, last_turn, take_back, writes_among
from botplan.core.errors import BotplanError
from botplan.core.text import shorten
from botplan.core.transcript import Entry, Reply, Request, Step
from botplan.tools.search.finding import WEB_NOTICE
from botplan.tools.tool import Tool

LISTED_CHATS = 20
RECALLED_TURNS = 3

_HELP = [
    ("/attach FILE", "Send a file with the next message; you can also type or drop its path"),
    ("/retry", "Answer the last message again"),
    ("/undo", "Take back the last message, and the file edits that it led to"),
    ("/think [on|off]", "Let the model think before it answers"),
    ("/memory", "Show what is remembered"),
    ("/tools", "List the tools"),
    ("/tools off|on|only [NAMES]", "Turn all tools off or on, or those named; * matches any letters"),
    ("/model [MODEL]", "Show the model, or go on with another"),
    ("/clear", "Start a new chat; this one stays saved"),
    ("/chats", "List the saved chats"),
    ("/resume [NAME]", "Go back to a saved chat, by default the latest other one"),
    ("/trace", "Turn on or off: steps in full, with whole results, tokens and time"),
    ("/help", "Show this help"),
    ("/bye", "Leave; so does Ctrl-D"),
]
_KEYS = [
    ('"""', "Begin and end a message of several lines; Alt-Enter also adds a line"),
    ("Ctrl-C", "Stop the reply, or clear the line"),
    ("Up, Ctrl-R", "Recall or search what you typed before"),
]
_ALIASES = {"/?": "/help", "/exit": "/bye", "/quit": "/bye"}


class Repl:
    def __init__(self, assistant: AssistantSetup, display: Display, name: str, tray: Tray) -> None:
        self.assistant = assistant
        self.tray = tray
        self.display = display
        self.name = name
        self.chat = assistant.agent.chat(name)
        self.store = ChatStore(assistant.options.home.chats)
        self.last_result: Result | None = None
        self.refused = ""  # the last message, if it never entered the chat
        self.commands: dict[str, Callable[[str], None]] = {
            "/attach": tray.attach,
            "/retry": self.retry,
            "/undo": self.undo,
            "/think": self.toggle_thinking,
            "/memory": self.show_memory,
            "/tools": self.choose_tools,
            "/model": self.change_model,
            "/clear": self.clear,
            "/chats": self.list_chats,
            "/resume": self.resume,
            "/trace": self.toggle_trace,
            "/help": self.help,
            "/bye": self.leave,
        }
        self.interactive = is_terminal()
        self.is_cold = self.interactive  # until a turn has read the fixed prompt
        history = assistant.options.home.history
        self.input: Input = (
            Keyboard(history, self.commands, lambda: self.name) if self.interactive else Pipe()
        )

    def run(self) -> bool:
        """Converse until the input ends. Returns whether it all went without an error."""
        went_well = True
        try:
            went_well = self.guarded(self.open)
            while True:
                if text := self.next_request():
                    went_well &= self.guarded(partial(self.handle, text))
        except EOFError:
            if self.chat.transcript and (self.interactive or self.chat.pending):
                self.display.say(f"To go on with this chat: botplan chat --resume {quote(self.name)}", "dim")
        return went_well

    def guarded(self, action: Callable[[], None]) -> bool:
        """Whatever goes wrong in one turn, the chat goes on."""
        try:
            action()
        except (EOFError, BrokenPipeError):
            raise
        except KeyboardInterrupt:
            if not self.interactive:
                raise
            self.display.notice("Stopped.")
        except Exception as error:
            self.display.error(str(error) if isinstance(error, BotplanError) else repr(error))
            return False
        finally:
            if self.interactive:
                print(file=sys.stderr)
        return True

    def open(self) -> None:
        if self.interactive:
            agent = self.assistant.agent
            self.display.say(f"botplan with {agent.model.name} and {len(agent.tools)} tools", "dim")
            if any(tool.name == "search_web" for tool in agent.tools):
                self.display.say(WEB_NOTICE, "dim")
            self.recall(RECALLED_TURNS)
            if self.tray.waiting:
                self.tray.show()
        self.settle_approvals()

    def next_request(self) -> str:
        with reading_ahead(self.assistant.agent) if self.is_cold else nullcontext():
            return self.input.request().strip()

    def handle(self, text: str) -> None:
        command = re.fullmatch(r"(/[a-z]*|/\?)(?:\s+(.*))?", text, re.DOTALL | re.IGNORECASE)
        if not command:
            self.send(text)
            return
        name = _ALIASES.get(command[1].lower(), command[1].lower())
        if name not in self.commands:
            close = difflib.get_close_matches(name, self.commands, n=1)
            hint = f"Did you mean {close[0]}?" if close else "/help lists the commands."
            raise BotplanError(f"There is no command {name}. {hint}")
        self.commands[name]((command[2] or "").strip())

    def send(self, text: str) -> None:
        assistant = self.assistant
        self.refused = text
        readable = assistant.toolbox.folders if "read_file" in assistant.offered else []
        # On a pipe, the next line is the next message and cannot be taken for a yes.
        if self.interactive and not self.tray.offer(text, self.input.confirm, readable):
            self.refused = ""
            return
        before = len(self.chat.transcript)
        try:
            self.take_turn(partial(self.chat.stream, text, attach=[*self.tray.waiting.values()]))
        finally:
            if len(self.chat.transcript) > before:  # a message that was refused keeps its files
                self.tray.waiting, self.refused = {}, ""
        self.settle_approvals()

    def settle_approvals(self) -> None:
        while self.chat.pending:
            self.display.whole_call(self.chat.pending, self.assistant.agent.tools)
            self.take_turn(partial(self.chat.stream_approval, self.input.confirm()))

    def take_turn(self, start: Start) -> None:
        self.is_cold = False
        with without_echo():
            result = self.last_result = follow(start, self.display, self.chat)
        if self.display.in_full:
            self.display.usage(result.usage)
        if result.status == "cancelled" and not self.interactive:
            raise KeyboardInterrupt

    def recall(self, turns: int) -> None:
        transcript = self.chat.transcript
        opens = [index for index, entry in enumerate(transcript) if isinstance(entry, Request)][-turns:]
        for entry in transcript[opens[0] :] if opens else ():
            self.show_entry(entry)

    def show_entry(self, entry: Entry) -> None:
        match entry:
            case Request(text):
                files = "".join(f" [{file.name}]" for file in entry.attachments)
                self.display.say(f"\n>>> {text}{files}", "dim")
            case Step():
                self.display.step(entry)
            case Reply(text):
                self.display.show(TextDelta(text))
                self.display.settle()

    def help(self, _argument: str) -> None:
        self.display.table([*_HELP, ("", ""), *_KEYS])

    def retry(self, _argument: str) -> None:
        if self.refused:
            self.send(self.refused)
            return
        request, ran = last_turn(self.chat.transcript)
        tools = self.tools_of(ran)
        if writes := writes_among(ran, tools):
            self.display.notice("The last turn made these calls, and a retry may make them again:")
            self.display.table([(described(step),) for step in writes])
            self.display.notice("File edits are taken back first. Whatever else was done stays done.")
            if not self.input.confirm("Retry?"):
                self.display.say("Nothing was retried.")
                return
        self.chat.undo()
        take_back(writes, tools, self.display)
        self.chat = self.assistant.rewording_agent().chat(self.name)
        try:
            self.take_turn(partial(self.chat.stream, request.text, attach=request.attachments))
        finally:
            self.chat = self.assistant.agent.chat(self.name)
        self.settle_approvals()

    def undo(self, _argument: str) -> None:
        request, ran = last_turn(self.chat.transcript)
        tools = self.tools_of(ran)
        self.chat.undo()
        self.assistant.options.home.forget_prompts()
        self.last_result, self.refused = None, ""
        self.tray.forget_answers()
        self.display.say(f'Removed "{shorten(" ".join(request.text.split()), 60)}" and its reply.')
        take_back(writes_among(ran, tools), tools, self.display)

    def tools_of(self, steps: list[Step]) -> dict[str, Tool]:
        return self.assistant.toolbox.tools if steps else {}

    def toggle_thinking(self, argument: str) -> None:
        if argument not in ("", "on", "off"):
            raise BotplanError("Write /think, /think on or /think off.")
        self.assistant.think(argument == "on" if argument else not self.assistant.thinks)
        self.rejoin()
        self.display.say(f"Thinking is {'on' if self.assistant.thinks else 'off'}.")

    def show_memory(self, _argument: str) -> None:
        memory = self.assistant.memory
        for line in [f"- {fact}" for fact in memory.facts()] or ["Nothing is remembered yet."]:
            self.display.say(line)
        self.display.say(f'Say "remember that…" or "forget…", or edit {memory.path}', "dim")

    def choose_tools(self, argument: str) -> None:
        if not argument:
            self.list_tools()
            return
        action, *words = argument.replace(",", " ").split() or [""]
        if action not in ("off", "on", "only") or (action == "only" and not words):
            raise BotplanError("Write /tools off, /tools on, or off, on or only with names of tools.")
        toolbox, offered = self.assistant.toolbox, self.assistant.offered
        named = toolbox.named(words or ["*"])
        self.assistant.offer({"off": offered - named, "on": offered | named, "only": named}[action])
        self.rejoin()
        self.display.say(f"{len(self.assistant.offered)} of {len(toolbox.tools)} tools are on.")

    def list_tools(self) -> None:
        toolbox, rows = self.assistant.toolbox, list[tuple[str, ...]]()
        for name, tool in toolbox.tools.items():
            manner = "asks first" if tool.asks_first else "reads" if tool.only_reads else "writes"
            summary = tool.description.partition("\n")[0]
            rows.append((name, manner if name in self.assistant.offered else "off", summary))
        self.display.table(rows)

    def rejoin(self) -> None:
        """Go on with the same conversation, on the assistant's new agent."""
        self.chat, self.is_cold = self.assistant.agent.chat(self.name), self.interactive

    def change_model(self, model: str) -> None:
        if model:
            self.assistant.switch_model(model)
            self.rejoin()
        engine = self.assistant.agent.model
        self.display.say(f"{engine.name}, with a context of {engine.context_size:,} tokens")
        for role, own in self.assistant.role_models.items():
            self.display.say(f"The {role} is {own.name}")

    def clear(self, _argument: str) -> None:
        self.enter(new_chat_name())
        self.display.say("Started a new chat.")

    def list_chats(self, _argument: str) -> None:
        rows = chat_rows(self.store)
        self.display.table(rows[:LISTED_CHATS] or [("No chats are saved yet.",)])
        if len(rows) > LISTED_CHATS:
            self.display.say(f"`botplan chat --list` shows all {len(rows)}.", "dim")

    def resume(self, name: str) -> None:
        self.enter(find_chat(self.store, name, other_than=self.name))
        self.display.say(f"Resumed {self.name}.")
        if self.interactive:
            self.recall(RECALLED_TURNS)
        self.settle_approvals()

    def enter(self, name: str) -> None:
        self.chat = self.assistant.agent.chat(name)
        self.name, self.last_result, self.refused = name, None, ""
        self.tray.clear()

    def toggle_trace(self, _argument: str) -> None:
        self.display.in_full = not self.display.in_full
        self.display.say(f"Trace is {'on' if self.display.in_full else 'off'}.")
        if self.display.in_full:
            self.recall(1)
            if self.last_result:
                self.display.usage(self.last_result.usage)

    def leave(self, _argument: str) -> None:
        raise EOFError

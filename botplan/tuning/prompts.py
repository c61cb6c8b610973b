"""What a tuned planner is asked for a step, found by running the real planner on scripted answers."""

from collections.abc import Generator, Iterator

from botplan.agent.limits import Limits
from botplan.agent.planning.planner import Plan, plan
from botplan.agent.planning.steering import Brief
from botplan.agent.prompt.lines import ANSWER
from botplan.agent.prompt.view import View
from botplan.agent.session import Session
from botplan.core.transcript import Request
from botplan.engines.constraints import Choice
from botplan.engines.engine import Completion, Engine, Prompt, Reading, outcome_of
from botplan.tuning.trajectory import Decision, Trajectory

Question = tuple[Prompt, str]  # with the right output


class _ScriptedPlanner(Engine):
    name = "scripted"  # not the model's, whose profile has thresholds
    has_logits = is_tuned = True

    def __init__(self, model: Engine) -> None:
        self.context_size, self._model = model.context_size, model
        self.decision = Decision(0, "", ANSWER)
        self.questions: list[Question] = []

    def count_tokens(self, text: str) -> int:
        return self._model.count_tokens(text)

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        yield from ()
        if not isinstance(prompt.constraint, Choice):
            self.questions.append((prompt, f" {self.decision.task}{prompt.stop[0]}"))
            return Completion(f" {self.decision.task}")
        opening = "Answer" if self.decision.tool == ANSWER else "Task"
        wanted = self.decision.tool if self.questions else opening
        probabilities = {option: float(option.strip() == wanted) for option in prompt.constraint.options}
        self.questions.append((prompt, max(probabilities, key=probabilities.__getitem__)))
        return Completion(self.questions[-1][1], probabilities=probabilities)


def questions_of(trajectory: Trajectory, model: Engine) -> Iterator[list[Question]]:
    """For each decision, in order. One is left out if a shortlist hides its tool."""
    scripted = _ScriptedPlanner(model)
    view = view_of(trajectory, scripted)
    for decision in trajectory.decisions:
        scripted.decision, scripted.questions = decision, []
        next_plan(view, trajectory, decision.position)
        if decision.tool in (ANSWER, scripted.questions[-1][1].strip()):
            yield scripted.questions


def view_of(trajectory: Trajectory, planner: Engine) -> View:
    return View(planner, trajectory.tools, trajectory.instructions.strip(), Limits())


def next_plan(view: View, trajectory: Trajectory, position: int) -> Plan:
    """The planner's choice when code leaves everything to it."""
    is_opening = isinstance(trajectory.entries[position - 1], Request)
    brief = Brief(frozenset(card.name for card in trajectory.cards), "opening" if is_opening else "next_step")
    page = view.page(trajectory.entries[:position])
    return outcome_of(plan(view, page, brief, Session(float("inf"), None)))

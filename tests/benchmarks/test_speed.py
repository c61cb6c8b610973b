import speed
from everyday import TOOLS

from botplan import Agent
from botplan.testing import Call, ScriptedEngine


class Boaster:
    def warm(self, with_tools):
        pass

    def run(self, request):
        return [{"content": request}, {"content": "The timer runs for 45 minutes."}]

    def stream(self, messages, with_tools):
        yield from ("\n", "Because", " of")


def test_an_errand_is_right_only_if_its_write_was_made():
    (case,) = (case for case in speed.CASES if "timer" in case.request)
    agent = Agent(ScriptedEngine(Call("set_timer", {"minutes": 45}), "Started."), TOOLS)
    record = speed.errand(case, agent, Boaster())
    assert (record["right"], record["peer_right"]) == (True, False)


def test_the_first_word_is_the_first_piece_that_is_not_blank():
    case = speed.Case("sky", "first_word", "Why is the sky blue?")
    record = speed.first_word(case, Agent(ScriptedEngine("Air scatters blue light."), TOOLS), Boaster())
    _, ours, theirs = record["transcript"]
    assert ours.startswith("Air") and theirs == "Because"

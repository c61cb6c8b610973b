"""What was measured of a catalogue model: which planner suits it, and the thresholds fitted to it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    """A threshold is the least probability of "Task", against "Answer", at which the planner writes one.

    `benchmarks/fit_profile.py` fits them. At one half, the likelier word wins.
    """

    planning: str = "stepwise"
    opening: float = 0.5  # before a request's first step
    follow_up: float | None = None  # likewise, when told that an earlier wish may be open. None: not told
    attached: float = 0.5  # likewise, where a file is attached and the request speaks of no tool
    open_point: float = 0.5  # when code has pointed out something that is left to do
    next_step: float = 0.5  # after any other step
    # Asked for a request's tool before any task. None: not asked.
    obvious_tool: float | None = None  # from this probability on, the request itself is the task
    needs_a_tool: float = 0.0  # below this probability of a task, "none" means that it needs none
    no_tool: float = 1.0  # from this probability of "none", summed over both askings, it has no tool
    # Between these probabilities of a write's tool, it passes only if the request's words speak of it.
    doubtful_write: float = 0.0
    sure_write: float = 1.0
    # Below these probabilities, a name or a choice that nobody spoke of is a guess, and no paraphrase.
    guessed_name: float = 0.0
    guessed_choice: float = 0.0
    # Below this probability, a write's id, day or time that the request leaves open is confirmed.
    unsure_pick: float = 0.0
    # Below this probability of a call's end, it is offered a parameter that the request speaks of.
    unsure_end: float = 0.0
    verifies_conditions: bool = False  # whether it judges a condition well when asked about that alone
    needs_word_hints: bool = True  # whether to point out a tool that shares more words with the task
    demonstrations: int | None = None  # how many it is shown. The last few make a tiny model answer too soon


PROFILES: dict[str, Profile] = {
    # Chosen from its probabilities on the dev parts of the assistant's set and the public sets.
    "smollm3-3b": Profile(
        opening=0.6,
        follow_up=0.65,
        attached=0.995,
        obvious_tool=0.99,
        needs_a_tool=0.8,
        no_tool=0.08,
        doubtful_write=0.6,
        sure_write=0.95,
        guessed_name=0.55,
        guessed_choice=0.87,
        unsure_pick=0.7,
        unsure_end=0.85,
        verifies_conditions=True,
        needs_word_hints=False,
    ),
    "smollm2-1.7b": Profile(opening=0.2, open_point=0.02, demonstrations=10),  # on 24 cases
    "smollm2-360m": Profile(demonstrations=10),
    "smollm2-135m": Profile(opening=0.2, demonstrations=10),  # on 16
}


def profile_of(model: str) -> Profile:
    """By the catalogue name, or that of its installed file. Any other model gets no fitted number."""
    name = model.rsplit(".", 2)[0] if model.endswith(".gguf") else model.partition(":")[0]
    return PROFILES.get(name, Profile())

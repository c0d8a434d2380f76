"""ScienceWorld (Wang et al., 2022) as an OpenEnv server, with its own split of variations and its gold paths."""

import argparse
import functools
import itertools
import re
from typing import Any

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app
from scienceworld import ScienceWorldEnv

TASK_TYPES = ["find-living-thing", "find-non-living-thing", "find-plant"]
# ScienceWorld's own preset: among other things, every door starts open.
SIMPLIFICATION = "easy"


class Command(Action):
    text: str


class Sight(Observation):
    instruction: str
    text: str


class Simulator(ScienceWorldEnv):
    def __init__(self) -> None:
        # The trainer cuts episodes off.
        super().__init__("", envStepLimit=10_000)

    def get_valid_action_object_combinations(self) -> list[str]:
        """Every step lists them, which takes most of its time, and no prompt has them."""
        return []


def variations(task_types: list[str]) -> dict[str, list[dict[str, Any]]]:
    simulator = Simulator()
    unknown = set(task_types) - set(simulator.get_task_names())
    if unknown:
        raise SystemExit(f"ScienceWorld has no task {unknown.pop()}. It has: {', '.join(simulator.get_task_names())}")
    splits: dict[str, list[dict[str, Any]]] = {"train": [], "validation": [], "test": []}
    for name in task_types:
        simulator.load(name, 0, SIMPLIFICATION)
        numbers = [simulator.get_variations_train(), simulator.get_variations_dev(), simulator.get_variations_test()]
        for tasks, own in zip(splits.values(), numbers, strict=True):
            tasks += [{"set": name, "variation": number} for number in own]
    simulator.close()
    return splits


def demonstration(gold_path: list[str]) -> list[dict[str, str]]:
    """A walk, with the look that ends it, is one sub-goal. Any other action is its own."""
    actions = [action for action in gold_path if not action.startswith("open door to ")]
    shown = []
    for is_walk, run in itertools.groupby(actions, lambda each: each.startswith("go to ") or each == "look around"):
        steps = list(run)
        rooms = [step for step in steps if step != "look around"]
        walk = " and ".join(rooms[-1:] + [step for step in steps[-1:] if step == "look around"])
        shown += [{"action": step, "subGoal": walk if is_walk else step} for step in steps]
    return shown


def surroundings(look: str) -> str:
    """A little of the free look that ScienceWorld gives with each step. All of it would treble a prompt."""
    room = re.search(r"is called the (.+?)\.", look)
    doors = re.findall(r"A door to the (.+?) \(", look)
    return f"You are in the {room[1]}. Doors lead to: {', '.join(doors)}." if room else ""


class ScienceWorld(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, splits: dict[str, list[dict[str, Any]]]) -> None:
        super().__init__()
        self.splits, self.score = splits, 0

    @functools.cached_property
    def simulator(self) -> Simulator:
        """Listing tasks makes an environment too, and should not start a Java process."""
        return Simulator()

    @property
    def state(self) -> State:
        return State()

    def list_splits(self) -> list[str]:
        return list(self.splits)

    def list_tasks(self, split: str) -> list[dict[str, Any]]:
        return self.splits[split]

    def reset(self, split: str = "train", index: int = 0, demonstrate: bool = False) -> Sight:
        task = self.splits[split][index]
        self.simulator.load(task["set"], task["variation"], SIMPLIFICATION, generateGoldPath=demonstrate)
        # ScienceWorld's reset takes this step too, but only after building the world a second time.
        *_, info = self.simulator.step("look around")
        self.score = 0
        shown = {"demonstration": demonstration(self.simulator.get_gold_action_sequence())} if demonstrate else {}
        return self.sight("", info, metadata=shown)

    def step(self, action: Command) -> Sight:
        text, _, done, info = self.simulator.step(action.text)
        # A failed task scores -100. Here it loses all that it had, so an episode's reward is from 0 to 1.
        before, self.score = self.score, max(0, info["score"])
        return self.sight(text, info, reward=(self.score - before) / 100, done=done)

    def sight(self, text: str, info: dict[str, Any], **rest: Any) -> Sight:
        lines = [re.sub(r"\s*\n\s*", "; ", text.strip()), surroundings(info["look"])]
        return Sight(instruction=self.simulator.get_task_description(), text="\n".join(filter(None, lines)), **rest)

    def close(self) -> None:
        if "simulator" in vars(self):
            self.simulator.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task_types", nargs="*", default=TASK_TYPES)
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--sessions", type=int, default=4, help="each is a Java process")
    options = parser.parse_args()
    factory = functools.partial(ScienceWorld, variations(options.task_types))
    app = create_fastapi_app(factory, Command, Sight, max_concurrent_envs=options.sessions, env_name="scienceworld")
    # A trainer on a CPU answers no ping while it computes.
    uvicorn.run(app, host="127.0.0.1", port=options.port, log_level="warning", ws_ping_interval=None)

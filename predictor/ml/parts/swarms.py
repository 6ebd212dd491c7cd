"""Swarm searches for the subset with the lowest fitness. They share one loop, and differ in how agents move.

An agent is a point from -1 to 1 in each dimension, and its subset is the dimensions above 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from predictor.ml.table import Flags, Floats

FADS = 0.2
TINY = 1e-10
LEVY_POWER = 1.5
LEVY_SPREAD = (  # Mantegna's
    math.gamma(1 + LEVY_POWER) * math.sin(math.pi * LEVY_POWER / 2)
    / (math.gamma((1 + LEVY_POWER) / 2) * LEVY_POWER * 2 ** ((LEVY_POWER - 1) / 2))
) ** (1 / LEVY_POWER)  # fmt: skip


@dataclass
class Swarm:
    random: np.random.Generator
    at: Floats  # [agents, dimensions]: the best place that each has found
    fitness: Floats  # [agents]
    last: Floats  # where each last moved to, for better or worse
    time: float = 0  # from 0 to 1

    @property
    def best(self) -> Floats:
        return self.at[self.fitness.argmin()]

    @property
    def calm(self) -> float:
        return (1 - self.time) ** (2 * self.time)

    def uniform(self, low: float = 0) -> Floats:
        return self.random.uniform(low, 1, self.at.shape)

    def each(self) -> Floats:
        """One number from 0 to 1 for each agent."""
        return self.random.random((len(self.at), 1))

    def others(self) -> Floats:
        return self.random.permutation(self.at)


Move = Callable[[Swarm], Floats]


def search(
    moves: tuple[Move, ...], fitness: Callable[[Flags], float], dimensions: int, agents: int, rounds: int, seed: int
) -> tuple[Flags, Floats]:
    """The best subset, and the best fitness after each round. An agent takes only moves that do no harm."""

    def judge(places: Floats) -> Floats:
        return np.array([fitness(subset) for subset in places > 0])

    random = np.random.default_rng(seed)
    start = random.uniform(-1, 1, (agents, dimensions))
    swarm, record = Swarm(random, start, judge(start), start), []
    for done in range(rounds):
        swarm.time = done / rounds
        for move in moves:
            swarm.last = move(swarm).clip(-1, 1)
            found = judge(swarm.last)
            swarm.at = np.where((found <= swarm.fitness)[:, None], swarm.last, swarm.at)
            swarm.fitness = np.minimum(found, swarm.fitness)
        record.append(swarm.fitness.min())
    return swarm.best > 0, np.array(record)


def marine_predators(s: Swarm) -> Floats:
    """Equations 5 to 13 of the Skip-GRU paper: Brownian steps, then half and half, then Lévy steps."""
    brown, top, bottom = s.random.normal(size=(3, *s.at.shape))
    levy = 0.05 * LEVY_SPREAD * top / abs(bottom) ** (1 / LEVY_POWER)

    def prey(step: Floats) -> Floats:
        return s.at + 0.5 * s.uniform() * step * (s.best - step * s.at)

    def predator(step: Floats) -> Floats:
        return s.best + 0.5 * s.calm * step * (step * s.best - s.at)

    if s.time < 1 / 3:
        return prey(brown)
    if s.time < 2 / 3:
        return np.where(np.arange(len(s.at))[:, None] < len(s.at) / 2, prey(levy), predator(brown))
    return predator(levy)


def fish_aggregation(s: Swarm) -> Floats:
    """Equation 14: long jumps out of a local optimum."""
    r = s.random.random()
    if r <= FADS:
        return s.at + s.calm * s.uniform(-1) * (s.uniform() < FADS)
    return s.at + (FADS * (1 - r) + r) * (s.others() - s.others())


def spiral_flight(s: Swarm) -> Floats:
    """Equations 15 and 16, in the first third, which is the paper's high speed ratio."""
    if s.time >= 1 / 3:
        return s.at
    turn, tightness = s.uniform(-1), np.exp(s.each() * np.cos(np.pi * (1 - s.time)))
    return s.at + np.exp(tightness * turn) * np.cos(2 * np.pi * turn) * abs(s.best - s.at)


def reptiles(s: Swarm) -> Floats:
    """High walking, belly walking, then coordinated and cooperative hunting, a quarter of the time each."""
    share = 0.1 + (s.at - s.at.mean(axis=1, keepdims=True)) / (2 * s.best + TINY)
    hunting, reduced = s.best * share, (s.best - s.others()) / (s.best + TINY)
    if s.time < 1 / 4:
        return -s.best * hunting * 0.005 - reduced * s.uniform()
    if s.time < 2 / 4:
        return s.best * s.others() * 2 * s.random.integers(-1, 2) * (1 - s.time) * s.uniform()
    if s.time < 3 / 4:
        return s.best * share * s.uniform()
    return s.best - hunting * TINY - reduced * s.uniform()


def crows(s: Swarm) -> Floats:
    """Each follows another towards its hiding place, and one time in ten is noticed and led astray."""
    return np.where(s.each() < 0.1, s.uniform(-1), s.last + 2 * s.each() * (s.others() - s.last))


def crayfish(s: Swarm) -> Floats:
    """Above 30 degrees they make for a cave or fight over it. Otherwise they eat, most of all at 25."""
    temperature = s.random.uniform(20, 35)
    if temperature > 30:
        cave = (s.best + s.at.mean(axis=0)) / 2
        sheltering = s.at + (2 - s.time) * s.uniform() * (cave - s.at)
        return np.where(s.each() < 0.5, sheltering, s.at - s.random.permuted(s.at, axis=0) + cave)
    intake = 0.2 * np.exp(-((temperature - 25) ** 2) / 18) / (3 * np.sqrt(2 * np.pi))
    food = 3 * s.each() * (s.fitness[:, None] + TINY) / (s.fitness.min() + TINY)
    claws = np.cos(2 * np.pi * s.uniform()) - np.sin(2 * np.pi * s.uniform())
    tearing = s.at + np.exp(-1 / food) * s.best * intake * claws
    return np.where(food > 2, tearing, intake * (s.at - s.best + s.uniform() * s.at))


SEARCHES: dict[str, tuple[Move, ...]] = {
    "RSFS-MPA": (marine_predators, spiral_flight, fish_aggregation),
    "MPA": (marine_predators, fish_aggregation),
    "Reptile search": (reptiles,),
    "Crow search": (crows,),
    "Crayfish optimisation": (crayfish,),
}

"""The length of a schedule that must end within `--time-limit`."""

import math
import time
from collections import deque

import torch

from sonokine_training.engine import distributed

RATE_WINDOW_STEPS = 500  # long enough to average over waits for data, and short enough to forget the start-up


class TimeLimit:
    """Estimates how many more steps end before a deadline."""

    def __init__(self, remaining_seconds: float, device: torch.device) -> None:
        self.device = device
        now = time.perf_counter()
        self.deadline = now + remaining_seconds
        self.step_end_times = deque([now], maxlen=RATE_WINDOW_STEPS + 1)

    def count_remaining_steps(self) -> int:
        """Record the end of a step, and return the number that still fit at the recent rate. All ranks must call it."""
        now = time.perf_counter()
        self.step_end_times.append(now)
        steps_per_second = (len(self.step_end_times) - 1) / (now - self.step_end_times[0])
        remaining_steps = max(0.0, self.deadline - now) * steps_per_second
        return math.ceil(distributed.average_across_ranks(torch.tensor(remaining_steps, device=self.device)).item())

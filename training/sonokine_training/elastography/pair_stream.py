"""The simulated RF pairs that both strain networks train and validate on."""

from sonokine_training.engine.config import TrainingConfig
from sonokine_training.engine.sample_cache import SampleCache, SampleStream
from sonokine_training.simulation.rf_pair import PAIRS_PER_PHANTOM

USES_PER_INITIAL_PAIR = 50  # a short run starts with fewer pairs
MIN_VALIDATION_PAIRS = 2


def create_pair_stream(
    cache: SampleCache, config: TrainingConfig, uses_per_pair: float, window_size: int, max_initial_pairs: int
) -> SampleStream:
    """Return a stream that grows as fast as the run uses it.

    Args:
        cache: The storage, and the simulator.
        config: Gives the step count and the batch size.
        uses_per_pair: The mean number of batches that a pair is drawn for.
        window_size: The number of the latest pairs that a step draws from.
        max_initial_pairs: A bound on the pairs that are simulated before the first step.
    """
    return SampleStream(
        cache,
        initial_count=1 + min(config.steps * config.batch_size // USES_PER_INITIAL_PAIR, max_initial_pairs),
        samples_per_step=config.batch_size / uses_per_pair,
        window_size=window_size,
        group_size=PAIRS_PER_PHANTOM,
    )


def count_validation_pairs(config: TrainingConfig, max_count: int, steps_per_pair: int) -> int:
    """Return up to `max_count` pairs, and one for each `steps_per_pair` steps, which keeps a short run short."""
    return min(max_count, MIN_VALIDATION_PAIRS + config.steps // steps_per_pair)

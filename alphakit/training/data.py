"""The batch source. A batch depends only on the run's seed, its step, and the games played before that step.

So the global batch is the same on any number of devices, and a checkpoint needs no random generator.
"""

import functools
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from alphakit.core import hardware
from alphakit.core.arrays import Array
from alphakit.core.errors import AlphakitError
from alphakit.core.run import RunContext
from alphakit.core.seeds import create_rng, derive_seed
from alphakit.training.settings import BatchTrainingSettings, TrainingSettings

CHUNK_BYTES = 8 << 20  # On a CPU, small batches are built consecutively for cache locality.
MAX_LOADER_THREADS = 8
MIN_PADDED_ROWS, PADDED_SIZE_BITS = 8, 5  # Padding adds at most a sixteenth to a large batch.


class ExampleSource(Protocol):
    """A set of training examples. Several threads may call it at once."""

    def sample_examples(self, rng: np.random.Generator, count: int) -> Array:
        """Return `count` examples, one row each."""

    def encode(self, examples: Array) -> tuple[Array, ...]:
        """Return the input planes of `examples`, followed by their targets."""


class Batch(NamedTuple):
    """One micro-batch: this rank's input to one forward and backward pass."""

    planes: Tensor
    targets: tuple[Tensor, ...]
    step: int
    """The number of updates before the one that this micro-batch contributes to."""
    ends_step: bool
    """Whether the optimizer steps after this micro-batch."""
    example_count: int
    """The number of examples in the whole step, over all ranks."""
    divisor: int
    """The step's summed loss is divided by this."""
    seed: int
    """The seed of torch's generator, which layers such as dropout use."""


def _round_up_row_count(row_count: int) -> int:
    multiple = max(MIN_PADDED_ROWS, 1 << max(0, row_count.bit_length() - PADDED_SIZE_BITS))
    return max(1, -(-row_count // multiple)) * multiple


class BatchSource:
    """Iterates over this rank's micro-batches from `first_step` to the end of the schedule.

    Args:
        select_examples: maps a step to its examples for all ranks, and the divisor of their summed loss.
        plays_after: maps a number of completed steps to whether games are played at that point.
            No later batch is built until the consumer asks for it, which is after those games.
        pads_rows: whether to append rows of zeros, so that micro-batches of varying size take few shapes.
            Such rows must add nothing to the loss, and the network must have no batch normalization.
    """

    def __init__(
        self,
        examples: ExampleSource,
        select_examples: Callable[[int], tuple[Array, int]],
        settings: TrainingSettings,
        run: RunContext,
        plays_after: Callable[[int], bool] = lambda _: False,
        *,
        pads_rows: bool = False,
    ) -> None:
        self.examples, self.plays_after, self._pads_rows = examples, plays_after, pads_rows
        self._select_examples = functools.lru_cache(MAX_LOADER_THREADS)(select_examples)
        self._settings, self._run = settings, run
        self._pins_memory = hardware.get_gpu_count() > 0
        self.first_step = 0
        self.thread_count = (
            min(hardware.get_thread_count(), MAX_LOADER_THREADS) if hardware.get_gpu_count() else 0
        )
        """Threads that build batches while the device computes; with 0 the consumer's thread builds them."""

    def __len__(self) -> int:
        """Return the number of micro-batches. Without a length, Lightning would prefetch a batch."""
        return (self._settings.steps - self.first_step) * self._settings.passes

    def _create_tensor(self, array: Array) -> Tensor:
        row_count = _round_up_row_count(len(array)) if self._pads_rows else len(array)
        tensor = torch.from_numpy(array)
        if row_count == len(array) and not self._pins_memory:
            return tensor
        tensor = torch.empty((row_count, *array.shape[1:]), dtype=tensor.dtype, pin_memory=self._pins_memory)
        rows = tensor.numpy()  # A copy by torch would start a pool of OpenMP threads in each loader thread.
        rows[: len(array)], rows[len(array) :] = array, 0
        return tensor

    def build_batch(self, step: int, pass_index: int) -> Batch:
        """Return this rank's micro-batch `pass_index` of `step`."""
        run, passes = self._run, self._settings.passes
        examples, divisor = self._select_examples(step)
        shard = run.distributed.rank * passes + pass_index
        arrays = self.examples.encode(examples[shard :: run.distributed.world_size * passes])
        planes, *targets = map(self._create_tensor, arrays)
        seed = derive_seed(run.seed, run.name, "torch", step, shard)
        return Batch(planes, tuple(targets), step, pass_index == passes - 1, len(examples), divisor, seed)

    def _iterate_indices(self, first_step: int) -> Iterator[tuple[int, int]]:
        """Yield (step, pass index) from `first_step` until games are played or the schedule ends."""
        for step in range(first_step, self._settings.steps):
            yield from ((step, pass_index) for pass_index in range(self._settings.passes))
            if self.plays_after(step + 1):
                return

    def _build_in_chunks(self, indices: Iterator[tuple[int, int]]) -> Iterator[Batch]:
        chunk, byte_count = [], 0
        for index in indices:
            chunk.append(batch := self.build_batch(*index))
            byte_count += batch.planes.nbytes
            if byte_count >= CHUNK_BYTES:
                yield from chunk
                chunk, byte_count = [], 0
        yield from chunk

    def _build_on_threads(self, indices: Iterator[tuple[int, int]]) -> Iterator[Batch]:
        with ThreadPoolExecutor(self.thread_count, initializer=_select_device) as pool:
            yield from pool.map(
                lambda index: self.build_batch(*index), indices, buffersize=2 * self.thread_count
            )

    def __iter__(self) -> Iterator[Batch]:
        build_batches = self._build_on_threads if self.thread_count else self._build_in_chunks
        next_step = self.first_step
        while next_step < self._settings.steps:
            for batch in build_batches(self._iterate_indices(next_step)):
                next_step = batch.step + 1
                yield batch


def _select_device() -> None:
    """Make this rank's GPU the thread's current one. Otherwise pinning would create a context on GPU 0."""
    if hardware.get_gpu_count():
        torch.cuda.set_device(hardware.get_device())


def create_random_batches(
    examples: ExampleSource,
    settings: BatchTrainingSettings,
    run: RunContext,
    plays_after: Callable[[int], bool] = lambda _: False,
) -> BatchSource:
    """Return a source whose every step samples `settings.batch_size` examples."""
    batch_size = settings.batch_size
    if batch_size < 2 * settings.passes * run.distributed.world_size:
        raise AlphakitError(f"batch_size {batch_size} is too small for {run.distributed.world_size} devices")

    def select_examples(step: int) -> tuple[Array, int]:
        return examples.sample_examples(create_rng(run.seed, run.name, "batch", step), batch_size), batch_size

    return BatchSource(examples, select_examples, settings, run, plays_after)

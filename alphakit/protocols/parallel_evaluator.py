"""Distribute the network calls of a single search over several threads."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from alphakit.core.arrays import Array
from alphakit.networks.inference_batch import InferenceBatch, create_function_batch


class ParallelEvaluator:
    """Wraps an evaluator, and splits each batch among `thread_count` concurrent calls to it."""

    def __init__(self, evaluator: Any, thread_count: int) -> None:
        self._evaluator, self._thread_count = evaluator, thread_count
        self._pool = ThreadPoolExecutor(thread_count)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._evaluator, name)

    def create_batch(self, batch_size: int, max_legal_actions: int) -> InferenceBatch:
        planes_shape = self._evaluator.allocate_planes(0).shape[1:]
        return create_function_batch(self, planes_shape, batch_size, max_legal_actions)

    def __call__(self, planes: Array, action_indices: Array) -> dict[str, Array]:
        shard_size = math.ceil(len(planes) / self._thread_count)

        def evaluate_shard(start: int) -> dict[str, Array]:
            rows = slice(start, min(start + shard_size, len(planes)))
            outputs: dict[str, Array] = self._evaluator(planes[rows], action_indices[rows])
            return outputs

        futures = [
            self._pool.submit(evaluate_shard, start) for start in range(shard_size, len(planes), shard_size)
        ]
        shards = [evaluate_shard(0), *(future.result() for future in futures)]
        return {name: np.concatenate([shard[name] for shard in shards]) for name in shards[0]}

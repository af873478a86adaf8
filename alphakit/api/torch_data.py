"""A dataset's examples for torch's DataLoader."""

import numpy as np
import torch
from torch import Tensor

from alphakit.api.datasets import Dataset
from alphakit.api.encodings import Planes, convert_to_floats, get_encoding


class TorchExamples(torch.utils.data.Dataset[dict[str, Tensor]]):
    """A torch Dataset in which `planes` are float32 with channels first, and `policy` covers all actions."""

    def __init__(self, dataset: Dataset, planes: Planes) -> None:
        get_encoding(dataset.rules, planes)
        self._dataset, self._planes = dataset, planes

    def __len__(self) -> int:
        return self._dataset.example_count

    def __getitems__(self, indices: list[int]) -> list[dict[str, Tensor]]:
        rules, examples = self._dataset.rules, self._dataset.examples(indices, self._planes)
        examples["planes"] = convert_to_floats(examples["planes"], get_encoding(rules, self._planes))
        if "policy" in examples:
            policy = np.zeros((len(indices), rules.action_count), np.float32)
            rows, columns = examples["policy"].nonzero()
            policy[rows, examples.pop("policy_actions")[rows, columns]] = examples["policy"][rows, columns]
            examples["policy"] = policy
        tensors = [torch.from_numpy(column).unbind() for column in examples.values()]
        return [dict(zip(examples, row, strict=True)) for row in zip(*tensors, strict=True)]

    def __getitem__(self, index: int) -> dict[str, Tensor]:
        return self.__getitems__([range(len(self))[index]])[0]

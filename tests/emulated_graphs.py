"""CUDA graphs emulated on a CPU: a replay repeats the recorded operators on the recorded tensors."""

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves


class _Recording(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self._calls, self._overwritten_values = [], []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        for argument, value in zip(func._schema.arguments, args, strict=False):
            if argument.alias_info and argument.alias_info.is_write:
                self._overwritten_values += [(x, x.detach().clone()) for x in tree_leaves(value)]
        outputs = func(*args, **(kwargs or {}))
        if not func.is_view and func.namespace == "aten":
            self._calls.append((func, args, kwargs or {}, outputs))
        return outputs

    def undo_writes(self):
        """A real capture runs no kernel."""
        for x, value in reversed(self._overwritten_values):
            x.data.copy_(value)

    def replay(self):
        with torch.no_grad(), torch.autocast("cpu", enabled=False):
            for func, args, kwargs, outputs in self._calls:
                for target, source in zip(*map(tree_leaves, (outputs, func(*args, **kwargs))), strict=True):
                    if isinstance(target, torch.Tensor):
                        target.copy_(source)


class EmulatedGraphRecorder:
    def __init__(self, _device):
        pass

    def record_graph(self, function, warm_up_runs=2):
        for _ in range(warm_up_runs):
            function()
        with _Recording() as recording:
            output = function()
        recording.undo_writes()
        return recording.replay, output

"""The LightningModule of every training procedure: a network, a loss and an optimizer."""

import functools
from collections.abc import Callable
from typing import Any

import lightning
import torch
from torch import Tensor, nn

from alphakit.core.errors import AlphakitError
from alphakit.core.progress import log
from alphakit.networks.blocks import Network
from alphakit.training import cuda_graphs
from alphakit.training.captured_step import CapturedStep
from alphakit.training.cpu_convolution import use_winograd_convolutions
from alphakit.training.data import Batch
from alphakit.training.settings import TrainingSettings
from alphakit.training.strategy import DeferredDDPStrategy

LossFunction = Callable[..., dict[str, Tensor]]
"""Maps the network's outputs and a batch's targets to named scalar terms, each summed over the examples."""
OptimizerFactory = Callable[[nn.Module, TrainingSettings], torch.optim.Optimizer]
"""Builds the optimizer for a network. The schedule multiplies each parameter group's learning rate."""

ADAMW_BETA2 = 0.999


def create_optimizer(network: nn.Module, settings: TrainingSettings) -> torch.optim.Optimizer:
    """Return the optimizer that `settings.optimizer` names."""
    parameters = list(network.parameters())
    options: dict[str, Any] = {"lr": settings.learning_rate, "weight_decay": settings.weight_decay}
    if settings.optimizer == "adamw":
        return torch.optim.AdamW(parameters, betas=(settings.momentum, ADAMW_BETA2), fused=True, **options)
    optimizer = torch.optim.SGD(parameters, momentum=settings.momentum, fused=True, **options)
    if settings.momentum:  # The fused kernel fails if a parameter gets its first gradient later than others.
        for parameter in parameters:
            optimizer.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
    return optimizer


def _check_loss_terms(terms: object) -> None:
    values = list(terms.values()) if isinstance(terms, dict) else []
    if not values or not all(isinstance(x, Tensor) and x.dim() == 0 for x in values):
        raise AlphakitError(
            "loss_function must return a dict of scalar tensors, each summed over the batch's examples"
        )


class TrainingModule(lightning.LightningModule):
    """Minimizes the sum of `loss_function`'s terms under the learning rate schedule of `settings`."""

    def __init__(
        self,
        network: Network,
        loss_function: LossFunction,
        settings: TrainingSettings,
        optimizer_factory: OptimizerFactory = create_optimizer,
    ) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.loss_function, self.optimizer_factory = loss_function, optimizer_factory
        self.settings = settings
        self.may_capture = False
        self.captured_step: CapturedStep | None = None
        self._first_step = 0
        self._optimizer_state: dict[str, Any] | None = None

    def __setattr__(self, name: str, value: Any) -> None:
        """Bypass torch's checks for the attribute that Lightning sets around each hook, 30 times a step."""
        if name == "_current_fx_name":
            self.__dict__[name] = value
        else:
            super().__setattr__(name, value)

    def resume_optimizer(self, step: int, optimizer_state: dict[str, Any]) -> None:
        """Make `configure_optimizers` continue after `step` updates."""
        self._first_step, self._optimizer_state = step, optimizer_state

    def configure_optimizers(self) -> Any:
        optimizer = self.optimizer_factory(self.network, self.settings)
        if self._optimizer_state:
            optimizer.load_state_dict(self._optimizer_state)
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer, self.settings.compute_lr_factor, last_epoch=self._first_step - 1
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def transfer_batch_to_device(self, batch: Batch, device: torch.device, dataloader_idx: int) -> Batch:
        if device.type == "cpu":
            return batch
        planes, *targets = cuda_graphs.copy_to_device((batch.planes, *batch.targets), device)
        return batch._replace(planes=planes, targets=tuple(targets))

    def _create_captured_step(self, batch: Batch) -> CapturedStep | None:
        """Return the step if every rank can capture it."""
        step = CapturedStep(
            self.network, self.compute_loss_terms, uses_bfloat16=self.trainer.precision == "bf16-mixed"
        )
        error = step.find_capture_error(batch)
        if self.trainer.strategy.reduce_boolean_decision(error is None):
            return step
        log(f"training without CUDA graphs, because {error or 'another rank cannot capture the step'}")
        return None

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        if not self.network.training:  # Lightning does not undo a callback's `eval()`.
            self.network.train()
        if batch_idx == 0:
            self.captured_step = self._create_captured_step(batch) if self.may_capture else None
            if self.captured_step:  # `training_step` then clears and computes the gradients itself.
                self.trainer.fit_loop.epoch_loop.automatic_optimization._skip_backward = True
            elif isinstance(self.trainer.strategy, DeferredDDPStrategy):
                self.trainer.strategy.wrap_module()
        if batch.planes.is_cuda:  # With these seeds, dropout masks are the same after a resume.
            torch.cuda.manual_seed(batch.seed)
        torch.default_generator.manual_seed(batch.seed)

    def forward(self, planes: Tensor) -> dict[str, Tensor]:
        with use_winograd_convolutions(planes.device):
            outputs = self.network(planes)
        return {name: x.float() for name, x in outputs.items()}

    def compute_loss_terms(self, planes: Tensor, *targets: Tensor) -> dict[str, Tensor]:
        _check_loss_terms(terms := self.loss_function(self.forward(planes), *targets))
        return terms

    def training_step(self, batch: Batch, batch_idx: int) -> dict[str, Any]:
        """Return `loss`, and `terms`: the detached terms of the loss, summed over this micro-batch."""
        if self.captured_step:
            if batch_idx % self.settings.passes == 0:
                self.captured_step.zero_gradients()
            loss, terms = self.captured_step.accumulate_gradients(batch)
            if batch.ends_step:
                self.captured_step.publish_gradients(self.trainer.world_size)
            return {"loss": loss, "terms": terms}
        terms = self.compute_loss_terms(batch.planes, *batch.targets)
        shard_count = self.trainer.world_size * self.settings.passes  # Lightning and DDP average over these.
        return {
            "loss": functools.reduce(torch.add, terms.values()) * (shard_count / batch.divisor),
            "terms": {name: term.detach() for name, term in terms.items()},
        }

    def optimizer_step(
        self, epoch: int, batch_idx: int, optimizer: Any, optimizer_closure: Callable[[], Any] | None = None
    ) -> None:
        if self.captured_step and optimizer_closure and self.optimizer_factory is create_optimizer:
            optimizer_closure()
            self.captured_step.update_weights(optimizer.optimizer)
        else:
            optimizer.step(closure=optimizer_closure)

    def release_captured_step(self) -> None:
        if self.captured_step:
            self.captured_step.release_graphs()
            self.captured_step = None

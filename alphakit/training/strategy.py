"""Lightning's strategy for several ranks."""

import torch
from lightning import Trainer
from lightning.pytorch.strategies import DDPStrategy


class DeferredDDPStrategy(DDPStrategy):
    """Wraps the module in `DistributedDataParallel` only once the first batch shows that it needs it.

    A captured step sums its own gradients, and DDP's autograd hooks would tie a capture to another stream.
    """

    def setup(self, trainer: Trainer) -> None:
        super().setup(trainer)
        # Before each batch, Lightning broadcasts whether rank 0 got SIGTERM, which waits for the device.
        # Here a rank that gets the signal exits, and the others then fail.
        trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]

    def configure_ddp(self) -> None:
        """Copy rank 0's weights to the other ranks, as the wrapper would."""
        assert self.model is not None
        for x in (*self.model.parameters(), *self.model.buffers()):
            torch.distributed.broadcast(values := x.detach().contiguous(), 0)
            x.detach().copy_(values)

    def wrap_module(self) -> None:
        super().configure_ddp()

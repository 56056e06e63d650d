"""Fits a sine wave. An ordinary LightningCLI script: it knows nothing of respot."""

from __future__ import annotations

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.cli import LightningCLI
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


class Sine(LightningModule):
    def __init__(self, width: int = 128) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(1, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh(), nn.Linear(width, 1)
        )

    def training_step(self, batch: list[torch.Tensor]) -> torch.Tensor:
        inputs, targets = batch
        return nn.functional.mse_loss(self.network(inputs), targets)

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), lr=0.001)

    def train_dataloader(self) -> DataLoader[tuple[torch.Tensor, ...]]:
        # A fixed order, since Lightning's checkpoints do not hold the state of a shuffle.
        inputs = torch.randn(12_000, 1, generator=torch.Generator().manual_seed(0)) * 2
        return DataLoader(TensorDataset(inputs, inputs.sin()), batch_size=8)


if __name__ == "__main__":
    LightningCLI(Sine, seed_everything_default=0)

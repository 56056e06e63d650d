"""Fits a sine wave. An ordinary Lightning script: it knows nothing of respot."""

from __future__ import annotations

import argparse

import torch
from lightning.pytorch import LightningModule, Trainer, seed_everything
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
        inputs = torch.randn(12_000, 1, generator=torch.Generator().manual_seed(0)) * 2
        return DataLoader(TensorDataset(inputs, inputs.sin()), batch_size=8, shuffle=True)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--default_root_dir", required=True)
    parser.add_argument("--max_epochs", type=int, default=10)
    arguments = parser.parse_args()

    seed_everything(0)
    trainer = Trainer(
        default_root_dir=arguments.default_root_dir,
        max_epochs=arguments.max_epochs,
        enable_progress_bar=False,
    )
    trainer.fit(Sine())


if __name__ == "__main__":
    main()

"""Fits a sine wave. An ordinary Accelerate script: it knows nothing of respot."""

from __future__ import annotations

import argparse
from pathlib import Path

import torch
from accelerate import Accelerator
from accelerate.utils import set_seed
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

WIDTH = 128


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--output_dir", type=Path, required=True)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--resume_from_checkpoint", type=Path)
    arguments = parser.parse_args()

    set_seed(0)
    inputs = torch.randn(20_000, 1) * 2
    loader = DataLoader(TensorDataset(inputs, inputs.sin()), batch_size=8)
    model = nn.Sequential(
        nn.Linear(1, WIDTH), nn.Tanh(), nn.Dropout(0.1), nn.Linear(WIDTH, WIDTH), nn.Tanh()
    ).append(nn.Linear(WIDTH, 1))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    accelerator = Accelerator()
    model, optimizer, loader = accelerator.prepare(model, optimizer, loader)

    first = 0
    if arguments.resume_from_checkpoint:
        accelerator.load_state(arguments.resume_from_checkpoint)
        first = int(arguments.resume_from_checkpoint.name.removeprefix("epoch_")) + 1
    for epoch in range(first, arguments.epochs):
        for batch, targets in loader:
            loss = nn.functional.mse_loss(model(batch), targets)
            accelerator.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
        accelerator.print(f"epoch {epoch}  loss {loss.item():.5f}")
        accelerator.save_state(arguments.output_dir / f"epoch_{epoch}")
    accelerator.save_model(model, arguments.output_dir / "final")


if __name__ == "__main__":
    main()

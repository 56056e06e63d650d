"""Times Python's start, and steps that do next to nothing, so that the hook's share shows."""

from __future__ import annotations

import statistics
import subprocess
import sys
import time
from typing import Any

import lightning
import torch
import transformers

STEPS = 3000
moments: list[float] = []


def tell(what: str) -> None:
    print("\ntook", what, statistics.median(b - a for a, b in zip(moments, moments[1:])))
    moments.clear()


class Model(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layer = torch.nn.Linear(1, 1)

    def forward(self, inputs: Any) -> dict[str, Any]:
        moments.append(time.perf_counter())
        return {"loss": self.layer(inputs).sum()}

    def training_step(self, batch: dict[str, Any]) -> dict[str, Any]:
        return self.forward(batch["inputs"])

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters())


for _ in range(100):
    moments.append(time.perf_counter())
    subprocess.run([sys.executable, "-c", ""], check=True)
tell("Python's start")

rows = [{"inputs": torch.zeros(1)}] * STEPS
arguments = transformers.TrainingArguments(
    "out", per_device_train_batch_size=1, max_steps=STEPS, save_strategy="no", disable_tqdm=True
)
transformers.Trainer(Model(), arguments, train_dataset=rows).train()
tell("a step of the Hugging Face Trainer")

loader = torch.utils.data.DataLoader(rows, shuffle=True)
lightning.Trainer(max_epochs=1, enable_progress_bar=False).fit(Model(), loader)
tell("a step of Lightning")

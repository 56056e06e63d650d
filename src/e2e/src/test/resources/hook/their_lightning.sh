# The model and the data that Lightning ships as a demonstration.
python - <<'END'
import lightning
from lightning.pytorch.demos.boring_classes import BoringDataModule, DemoModel

lightning.seed_everything(1)
model = DemoModel()
trainer = lightning.Trainer(max_epochs=80, accumulate_grad_batches=3, enable_progress_bar=False)
trainer.fit(model, BoringDataModule())
print("exported", [each.tolist() for each in model.parameters()])
END

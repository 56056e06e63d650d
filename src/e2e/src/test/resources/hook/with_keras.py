"""Dropout, shuffling, validation, and callbacks that have a memory."""

import os

from story import OPTIONS, export, number, stepped, tell

os.environ["KERAS_BACKEND"] = OPTIONS.get("backend", "torch")

import keras  # noqa: E402
import numpy  # noqa: E402


class Watch(keras.callbacks.Callback):
    def on_train_batch_end(self, batch, logs=None):
        stepped(0, int(self.model.optimizer.iterations.numpy()))


keras.utils.set_random_seed(0)
inputs = numpy.linspace(-3, 3, 104, dtype="float32")[:, None]
layers = keras.layers
model = keras.Sequential([layers.Dense(32, "tanh"), layers.Dropout(0.2), layers.Dense(1)])
model.compile(keras.optimizers.Adam(0.1), "mse")
history = model.fit(
    inputs,
    numpy.sin(inputs),
    batch_size=8,
    epochs=number("epochs", 4),
    validation_data=(inputs, numpy.sin(inputs)),
    callbacks=[Watch(), keras.callbacks.ReduceLROnPlateau(factor=0.9, patience=0)],
    verbose=0,
)
tell(f"history of {len(history.history['loss'])} epochs")
export(model.get_weights())

"""Train the networks of the default model. This needs the train extra."""

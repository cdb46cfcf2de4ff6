"""The stages that come before the model is trained. Each leaves one file in the work folder."""

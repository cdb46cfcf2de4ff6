"""Layers, which turn batches into word states and scores, and the devices that they run on."""

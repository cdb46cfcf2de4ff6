"""The model folder: JSON and safetensors, with no pickle and no outside path. docs/training.md lists its files."""

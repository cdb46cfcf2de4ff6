"""The model folder: JSON and safetensors, with no pickle and no outside path. See docs/model-folder.md."""

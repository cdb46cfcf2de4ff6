"""The public functions. Each is what a command does, and none imports torch before it must."""

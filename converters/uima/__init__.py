"""UIMA CAS XMI: a file, its layers, and the folders of an exported project."""

"""Plans of many runs: reading one, carrying it out, and reporting on it. docs/experiments.md is the manual."""

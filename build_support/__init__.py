"""The build backend of all three distributions. Each links to this folder; none installs it."""

"""The build backend of every distribution. Each links to this folder; none installs it."""

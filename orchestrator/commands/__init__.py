"""One module for each command that `orchestrator.cli` lists, and the flags and output that commands share."""

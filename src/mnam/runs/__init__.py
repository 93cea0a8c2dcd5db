"""Run folders: resuming them, comparing them and sending them to W&B."""

"""Settings, their validation, plugins and redaction."""

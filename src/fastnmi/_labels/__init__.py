"""From any container to a column of integer codes."""

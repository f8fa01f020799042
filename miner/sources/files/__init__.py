"""Files and folders, read once or followed as they grow."""

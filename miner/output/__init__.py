"""The rows of an answer, and how they are shown."""

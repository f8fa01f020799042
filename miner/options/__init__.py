"""Every option of the commands and of the Python API: its declaration and its checks."""

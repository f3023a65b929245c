"""From handed-in files to a result."""

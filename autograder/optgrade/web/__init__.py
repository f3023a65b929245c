"""The marking desk. Like the command line, it parses a request, calls a service, and shows its record."""

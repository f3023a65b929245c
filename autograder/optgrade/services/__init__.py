"""A function for each thing that staff do. It returns a record, and prints nothing."""

"""Explaining a failure. A hint never changes a mark."""

"""Hides an optional part of jsonschema, which costs every start of otter or nbgrader seconds."""

raise ImportError

"""Finding work that is alike in rare ways. It is evidence for a person, and knows nothing of marks."""

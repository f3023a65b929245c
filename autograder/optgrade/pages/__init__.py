"""Pages and sheets. Each is made from records alone, and all of a user's text in it stays text."""

"""The services of the marking desk: a term that stays open for several markers, and what its pages show."""

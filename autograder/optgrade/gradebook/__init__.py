"""What is stored about a term, and the marks that follow from it."""

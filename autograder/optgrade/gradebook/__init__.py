"""The gradebook: what is stored, the marks that follow from it, and the files made from those."""

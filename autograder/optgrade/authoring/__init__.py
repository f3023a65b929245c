"""From what an instructor writes to an assignment that can be graded: masters, stubs, terms and verification."""

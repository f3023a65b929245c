"""From a student's file to their functions: run what the answers need, survive what they do not."""

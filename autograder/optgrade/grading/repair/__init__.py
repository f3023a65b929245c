"""The repair search: small edits to a student's own code. One that passes the checks shows where the mistake is."""

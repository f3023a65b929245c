"""The web APIs of learning management systems. Each has a module here, whose class follows `records.Client`."""

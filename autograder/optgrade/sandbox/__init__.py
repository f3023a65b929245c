"""Student code runs here, in a confined process of its own. Only plain data comes back."""

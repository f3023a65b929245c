"""Student code runs here, in a confined process of its own. Nothing that it says is trusted."""

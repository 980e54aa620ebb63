"""The statements of one function, as Python."""

"""The typed loops. The facade validates arguments before it calls them."""

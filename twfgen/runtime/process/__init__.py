"""What runs outside workflows: workers, clients, handlers and the command line."""

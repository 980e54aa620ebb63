"""The diagnostic codes: what each means, and examples of them."""

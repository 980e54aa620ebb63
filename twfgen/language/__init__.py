"""What the stages share about TWF: its types, operators, built-ins and option keys."""

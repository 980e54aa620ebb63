module example.org/library
# Written by twfgen: a copy of the design, which releases are made from.

"""`make bench`: twfgen against its peers, against size, and against hand-written code."""

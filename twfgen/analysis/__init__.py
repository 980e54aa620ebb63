"""Works out, once, every fact about a design that later stages need."""

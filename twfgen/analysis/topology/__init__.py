"""Works out which worker runs what, and checks that every call reaches one."""

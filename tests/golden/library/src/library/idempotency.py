# Copied from twfgen/runtime.

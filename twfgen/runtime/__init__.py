"""Support code that is copied into generated projects. twfgen never imports it."""

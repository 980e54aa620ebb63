"""An analysed design to the text of a project."""

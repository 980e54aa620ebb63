"""The releases of a project on disk, and the commands that read and change them."""

"""The pages of a project: diagrams, tables and runbooks."""

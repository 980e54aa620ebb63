- id: twfgen-check
  name: twfgen check
  description: Fail if the design has errors.
  entry: twfgen check
  language: python
  files: (\.twf|twf\.mod|pyproject\.toml)$
  pass_filenames: false

- id: twfgen-scaffold
  name: twfgen scaffold --check
  description: Fail if the project is behind its design, or a generated file was edited.
  entry: twfgen scaffold --check
  language: python
  always_run: true
  pass_filenames: false

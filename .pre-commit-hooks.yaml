- id: twfgen-check
  name: twfgen check
  description: Fail if the design has errors.
  entry: twfgen check
  language: python
  files: (\.twf|\.types|twf\.mod|pyproject\.toml)$
  pass_filenames: false

- id: twfgen-scaffold
  name: twfgen scaffold --check
  description: Fail if the project is behind its design, or a generated file was edited.
  entry: twfgen scaffold --check
  language: python
  always_run: true
  pass_filenames: false

- id: twfgen-verify
  name: twfgen verify
  description: Fail if some order of events breaks the design.
  entry: twfgen verify
  language: python
  files: (\.twf|\.types|twf\.mod|pyproject\.toml)$
  pass_filenames: false

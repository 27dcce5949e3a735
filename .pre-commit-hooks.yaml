# Both hooks take every changed text file, since a script or an included file can break a pipeline whatever its name.
# With --changed, cilint checks the pipelines that are, or that read, one of those files, and passes over the rest.
- id: cilint
  name: cilint
  description: Check the Jenkinsfiles and GitLab CI files that a commit touches
  entry: cilint check --changed
  language: python
  types: [text]
  require_serial: true

- id: cilint-fix
  name: cilint --fix
  description: Apply the safe fixes to the Jenkinsfiles and GitLab CI files that a commit touches
  entry: cilint check --changed --fix
  language: python
  types: [text]
  require_serial: true

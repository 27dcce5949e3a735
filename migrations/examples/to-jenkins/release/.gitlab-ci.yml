package:
  stage: build
  tags: [linux]
  script:
    - make dist
    - echo "VERSION=1.$CI_COMMIT_SHORT_SHA" >version.env
  artifacts:
    reports:
      dotenv: version.env

publish:
  stage: deploy
  tags: [linux]
  resource_group: index
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - deploy --version "$VERSION" --token "$INDEX_TOKEN"

report:
  stage: .post
  tags: [linux]
  when: on_failure
  script:
    - notify "$CI_COMMIT_REF_NAME failed"

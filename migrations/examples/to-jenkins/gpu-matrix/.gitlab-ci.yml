variables:
  BUILD_TYPE: Release

# One build for each vendor.
.build:
  stage: build
  tags: [linux, docker]
  script:
    - cmake -B "build-$BACKEND" -DBACKEND="$BACKEND" -DCMAKE_BUILD_TYPE="$BUILD_TYPE"
    - cmake --build "build-$BACKEND"
  artifacts:
    paths: [build-*/]

build:cuda:
  extends: .build
  image: nvidia/cuda:12.6.3-devel-ubuntu24.04
  variables: {BACKEND: cuda}

build:hip:
  extends: .build
  image: rocm/dev-ubuntu-24.04:6.4
  variables: {BACKEND: hip}

test:
  tags: [gpu, $GPU]
  timeout: 45 minutes
  parallel:
    matrix:
      - {BACKEND: cuda, GPU: [a100, h100]}
      - {BACKEND: hip, GPU: [mi300]}
  script:
    - ctest --test-dir "build-$BACKEND" --output-junit results.xml
  artifacts:
    reports:
      junit: build-*/results.xml

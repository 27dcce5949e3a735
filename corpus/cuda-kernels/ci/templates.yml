.cuda:
  image: nvidia/cuda:12.6.3-devel-ubuntu24.04
  before_script:
    - nvcc --version

.gpu-test:
  extends: .cuda
  stage: test
  timeout: 2h
  script:
    - cd build-$ARCH && ctest --output-junit ../tests.xml
    - nvidia-smi
  artifacts:
    when: always
    reports:
      junit: tests.xml

.windows:
  tags: [windows, cuda]

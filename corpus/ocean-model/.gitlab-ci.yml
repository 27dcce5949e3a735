# An ocean model on a Slurm cluster. The site's runner submits each `batch` job with its SCHEDULER_PARAMETERS.
include:
  - local: ci/cluster.yml
    inputs:
      account: ocean42

stages: [build, test, scale, clean]

build:
  extends: .login-node
  stage: build
  parallel:
    matrix:
      - COMPILER: [gcc, cray]
  script:
    - module load PrgEnv-$COMPILER rocm netcdf
    - export REVISION=$(git describe --tags)
    - make -j16 BUILD=build-$COMPILER REVISION=$REVISION
  artifacts:
    paths: [build-$COMPILER/ocean]
    expire_in: 2 days

regression:
  extends: .one-node
  stage: test
  script:
    - module load rocm netcdf
    - srun -n 8 --gpus-per-task=1 build-gcc/ocean cases/double-gyre.nml
  after_script:
    - pytest tests/compare_with_reference.py

restart:
  extends: .one-node
  stage: test
  script:
    - module load rocm netcdf
    - srun -n 8 --gpus-per-task=1 build-cray/ocean cases/restart.nml
    - cmp output/straight.nc output/restarted.nc

weak scaling:
  extends: .many-nodes
  stage: scale
  rules:
    - if: $CI_PIPELINE_SOURCE == "scheduled"
    - if: $CI_COMMIT_TAG
      when: manual
      allow_failure: true
  script:
    - module load rocm netcdf
    - srun -n 128 --gpus-per-task=1 build-cray/ocean cases/global.nml > scaling.txt
  artifacts:
    when: always
    paths: [scaling.txt]

free scratch space:
  extends: .login-node
  stage: clean
  when: always
  script:
    - rm -rf "/scratch/ocean42/ci/$CI_PIPELINE_ID" || true

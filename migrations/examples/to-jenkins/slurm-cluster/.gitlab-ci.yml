default:
  tags: [cluster, batch]
  before_script:
    - module load gcc/13 openmpi/5 cuda/12

build:
  stage: build
  variables:
    SCHEDULER_PARAMETERS: --partition=build --nodes=1 --time=20
  script:
    - make -j 32 | cat
  artifacts:
    paths: [bin/]

# Sixteen GPUs are too many for every push.
scaling:
  variables:
    SCHEDULER_PARAMETERS: --partition=gpu --nodes=4 --gpus-per-node=4 --time=60
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - when: manual
      allow_failure: true
  script:
    - srun -n 16 make benchmark

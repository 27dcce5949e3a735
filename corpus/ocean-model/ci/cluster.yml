spec:
  inputs:
    account:
      description: The allocation that pays for the jobs
    partition:
      default: mi250
---
.login-node:
  tags: [tide, shell]

.one-node:
  tags: [tide, batch]
  variables:
    SCHEDULER_PARAMETERS: -A $[[ inputs.account ]] -p $[[ inputs.partition ]] -N 1 --gpus-per-node=8 -t 30

.many-nodes:
  tags: [tide, batch]
  timeout: 6h
  variables:
    SCHEDULER_PARAMETERS: -A $[[ inputs.account ]] -p $[[ inputs.partition ]] -N 16 --gpus-per-node=8 -t 240

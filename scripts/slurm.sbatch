#!/usr/bin/env bash
# Submit from a workspace on shared storage, with the environment active:
#     sbatch slurm.sbatch agz
# A job that is pre-empted is requeued, and resumes. After a time limit, submit it again.
#SBATCH --job-name=alphakit
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=8
#SBATCH --time=2-00:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

export ALPHAKIT_NODES=$SLURM_NNODES
export ALPHAKIT_THREADS=$SLURM_CPUS_PER_TASK
export ALPHAKIT_LAUNCHER="srun --kill-on-bad-exit=1 --cpus-per-task=$SLURM_CPUS_PER_TASK"

# DVC's lock records process IDs, which are not valid on another node, so remove it.
# alphakit's own lock still prevents concurrent runs of a stage.
rm -f .dvc/tmp/rwlock
exec dvc repro "${@:-report}"

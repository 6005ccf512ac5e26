#!/usr/bin/env bash
#SBATCH --job-name=warpline
#SBATCH --output=warpline-%A_%a.log
#
# Runs one shard of a warpline command in each task of a Slurm array job.
# Usage: sbatch --array=0-63 --cpus-per-task=16 [--gres=gpu:1] shards.sbatch 64 COMMAND INPUT... -o OUT [options]
#
# The count of shards is an argument, and not the array's size, so that --array=7,12 redoes just those two of the
# 64. {shard} in an argument becomes the task's number, as in --report logs/{shard}.jsonl. WARPLINE names the
# program if it is not on the PATH.
set -euo pipefail

if [[ -z ${SLURM_ARRAY_TASK_ID:-} || $# -lt 2 || ! $1 =~ ^[1-9][0-9]*$ ]]; then
  echo "Usage: sbatch --array=0-63 shards.sbatch 64 COMMAND INPUT... -o OUT [options]" >&2
  exit 2
fi
added=(--shard "$SLURM_ARRAY_TASK_ID/$1")
shift

options=()
resume=(--resume)
while (($# > 0)) && [[ $1 != -- ]]; do
  # A stack is written whole or not at all, so it has nothing to resume.
  [[ $1 != --stack && $1 != --resume ]] || resume=()
  options+=("${1//\{shard\}/$SLURM_ARRAY_TASK_ID}")
  shift
done

# With exec, Slurm's SIGTERM at the time limit reaches warpline, which then ends cleanly.
exec "${WARPLINE:-warpline}" "${options[@]}" "${added[@]}" "${resume[@]}" "$@"

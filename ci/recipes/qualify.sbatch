#!/bin/sh
# Qualifies the nodes of an allocation: sbatch --nodes 8 --ntasks-per-node 4 qualify.sbatch [OPTION]...
# Options go to 'collcheck run'. BASELINE may name the results of an earlier job with as many nodes and tasks.
#SBATCH --job-name=collcheck
#SBATCH --time=01:00:00
#SBATCH --exclusive
#SBATCH --mem=0
set -u

# Load the site's MPI here.
out=collcheck-$SLURM_JOB_ID
[ "$SLURM_JOB_NUM_NODES" -lt 2 ] || set -- --isolate "$@"
collcheck run qualify --out "$out" "$@" || exit
[ -z "${BASELINE:-}" ] || collcheck compare "$BASELINE" "$out" --max-slowdown "${MAX_SLOWDOWN:-10%}"

#!/usr/bin/env bash
# Starts SkyRL's Tinker server on this machine's CPU. It needs uv: https://docs.astral.sh/uv/
# Usage: start.sh [MODEL] [more flags for SkyRL, such as --port 8001]
set -euo pipefail
model=${1:-HuggingFaceTB/SmolLM2-135M-Instruct}
[ -d "$model" ] && model=$(cd "$model" && pwd)
cd "$(dirname "$0")"

# Run files name checkpoints in here, so keep it.
state=${CLUSTER_STATE:-$PWD/state}
mkdir -p "$state"
export JAX_COMPILATION_CACHE_DIR=${JAX_COMPILATION_CACHE_DIR:-$state/compiled}

# SkyRL asks for no key, and listens on every interface unless told otherwise.
# JAX compiles for each shape of batch, so the batches have fixed sizes.
exec uv run --extra tinker --extra jax -m skyrl.tinker.api --host 127.0.0.1 --backend jax --base-model "$model" \
  --database-url "sqlite:///$state/tinker.db" --checkpoints-base "$state/checkpoints" \
  --backend-config '{"max_lora_adapters": 8, "max_lora_rank": 16, "train_micro_batch_size": 1, "sample_max_num_sequences": 8}' \
  "${@:2}"

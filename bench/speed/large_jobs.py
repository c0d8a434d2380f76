"""The benchmark's large jobs on transformers with PEFT, on random weights of a real model's shape.

The first line of input is the workload, as JSON. Each later line does the job once and prints how much work that was.
"""

import json
import os
import sys

import peft
import torch
import transformers
from torch import Tensor

workload = json.loads(sys.stdin.readline())
config, job = workload["config"], workload["job"]
if not workload["isOnGpu"]:
    device = "cpu"
elif torch.cuda.is_available():
    device = "cuda"
elif torch.backends.mps.is_available():
    device = "mps"
else:
    sys.exit("PyTorch cannot use this GPU.")
# Most processors have no bf16 arithmetic, and would be many times slower in it.
dtype = torch.float32 if device == "cpu" or job["kind"] == "product" else torch.bfloat16
# It takes a thread for each physical core, which on two logical ones may be a single thread.
torch.set_num_threads(max(torch.get_num_threads(), min(2, os.cpu_count() or 1)))
# Sequences of one backward pass. Their logits take 0.6 GB at Qwen3's vocabulary.
MICRO_BATCH = 8


def random_model() -> transformers.PreTrainedModel:
    shape = transformers.AutoConfig.for_model(
        "qwen3" if config["headNorm"] else "llama",
        vocab_size=config["vocabulary"],
        hidden_size=config["width"],
        intermediate_size=config["mlpWidth"],
        num_hidden_layers=config["layers"],
        num_attention_heads=config["queryHeads"],
        num_key_value_heads=config["kvHeads"],
        head_dim=config["headSize"],
        tie_word_embeddings=config["tiedHead"],
    )
    return transformers.AutoModelForCausalLM.from_config(shape, dtype=dtype).to(device).eval()


def reply_logprobs(ids: Tensor, tokens: int) -> Tensor:
    logits = model(ids[:, :-1], logits_to_keep=tokens, use_cache=False).logits.float()
    chosen = logits.gather(2, ids[:, -tokens:, None])[..., 0]
    return chosen - logits.logsumexp(2)


def update() -> None:
    optimiser.step()
    optimiser.zero_grad()


def sample() -> int:
    """Only the first token, which is how long the prompts take to read."""
    with torch.inference_mode():
        model(prompts, logits_to_keep=1).logits[:, -1].softmax(1).multinomial(1)
    return len(prompts)


def lora_step() -> int:
    ids = torch.randint(config["vocabulary"], (job["count"], job["length"] + 1), device=device)
    (-reply_logprobs(ids, job["length"]).mean()).backward()
    update()
    return job["count"] * job["length"]


def rl_step() -> int:
    tokens = job["tokens"]
    asked = prompts.repeat_interleave(job["samples"], 0)
    ids = model.generate(
        input_ids=asked,
        attention_mask=torch.ones_like(asked),
        max_new_tokens=tokens,
        do_sample=True,
        top_k=None,
        eos_token_id=None,
    )
    for batch in ids.split(MICRO_BATCH):
        with torch.no_grad(), model.disable_adapter():
            reference = reply_logprobs(batch, tokens)
        logprobs = reply_logprobs(batch, tokens)
        advantages = torch.randn(len(batch), 1, device=device)
        ratio, gap = (logprobs - logprobs.detach()).exp(), reference - logprobs
        gain = torch.minimum(ratio * advantages, ratio.clamp(0.8, 1.2) * advantages)
        ((0.01 * (gap.expm1() - gap) - gain).sum() / (len(ids) * tokens)).backward()
    update()
    return ids[:, asked.shape[1] :].numel()


def product() -> int:
    for _ in range(job["repeats"]):
        torch.mm(square, square.T)
    return 2 * job["repeats"] * job["side"] ** 3


if job["kind"] == "product":
    square = torch.randn(job["side"], job["side"], device=device)
else:
    model = random_model()
    prompts = torch.tensor(job.get("prompts", []), device=device)
if job["kind"] in ("lora-step", "rl-step"):
    model = peft.get_peft_model(model, peft.LoraConfig(r=16, lora_alpha=32, target_modules="all-linear"))
    optimiser = torch.optim.AdamW([each for each in model.parameters() if each.requires_grad], 1e-5, fused=True)

versions = f"PyTorch {torch.__version__}, transformers {transformers.__version__}, PEFT {peft.__version__}"
print(f"{versions}: {device}, {str(dtype).removeprefix('torch.')}, eager", flush=True)
do_job = {"sample": sample, "lora-step": lora_step, "rl-step": rl_step, "product": product}[job["kind"]]
for _ in sys.stdin:
    work = do_job()
    if device != "cpu":
        torch.accelerator.synchronize()
    print(work, flush=True)

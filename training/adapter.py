"""Train the adapter that makes the reranker judge pairs of statements: `python -m training.adapter`.

It takes about half an hour on two cores. Only thin additions to the model's matrices are learned (LoRA), so that
gitmem can ship them, and the model itself comes from its makers.
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer, Truncation
from torch.nn import functional

from gitmem.models.local import judge
from training import meanings

RANK, LAYERS, HEADS = 16, 6, 12
EPOCHS, BATCH, RATE, DROPOUT = 4, 48, 2.5e-3, 0.1
_SAMPLED = "bert.encoder.layer.5.output.dense.weight"


class Model:
    def __init__(self, base: dict[str, Any]) -> None:
        self.base, self.own = base, {}
        for name, value in base.items():
            if ".encoder." in name and value.ndim == 2:
                self.own[f"{name}:up"] = torch.zeros(len(value), RANK)
                self.own[f"{name}:down"] = torch.randn(RANK, value.shape[1]) * value.shape[1] ** -0.5
            elif name.endswith(("bias", "LayerNorm.weight", "token_type_embeddings.weight")):
                self.own[name] = value.clone()
        self.own |= {"classifier.weight": torch.randn(3, 384) * 0.02, "classifier.bias": torch.zeros(3)}
        for value in self.own.values():
            value.requires_grad_()

    def weight(self, name: str) -> Any:
        return self.own[name] if name in self.own else self.base[name]

    def linear(self, name: str, x: Any) -> Any:
        y = functional.linear(x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))
        if f"{name}.weight:up" not in self.own:
            return y
        return y + functional.linear(
            functional.linear(x, self.own[f"{name}.weight:down"]), self.own[f"{name}.weight:up"]
        )

    def normalised(self, name: str, x: Any) -> Any:
        return functional.layer_norm(x, x.shape[-1:], self.weight(f"{name}.weight"), self.weight(f"{name}.bias"), 1e-12)

    def logits(self, ids: Any, sides: Any) -> Any:
        table = "bert.embeddings.{}_embeddings.weight".format
        x = self.weight(table("word"))[ids] + self.weight(table("position"))[: ids.shape[1]]
        x = x + functional.embedding(sides, self.weight(table("token_type")))
        x = functional.dropout(self.normalised("bert.embeddings.LayerNorm", x), DROPOUT)
        for layer in (f"bert.encoder.layer.{number}" for number in range(LAYERS)):
            parts = (self.linear(f"{layer}.attention.self.{part}", x) for part in ("query", "key", "value"))
            query, key, value = (part.float().unflatten(-1, (HEADS, -1)).transpose(1, 2) for part in parts)
            if layer.endswith(str(LAYERS - 1)):  # only its first token is read
                query, x = query[:, :, :1], x[:, :1]
            with torch.autocast("cpu", enabled=False):  # torch's own attention takes as long as all the rest
                seen = (query @ key.mT * key.shape[-1] ** -0.5 - 1e4 * (ids == 0)[:, None, None]).softmax(-1) @ value
            seen = self.linear(f"{layer}.attention.output.dense", seen.transpose(1, 2).flatten(2))
            x = self.normalised(f"{layer}.attention.output.LayerNorm", x + seen)
            wide = functional.gelu(self.linear(f"{layer}.intermediate.dense", x))
            x = self.normalised(f"{layer}.output.LayerNorm", x + self.linear(f"{layer}.output.dense", wide))
        return self.linear("classifier", torch.tanh(self.linear("bert.pooler.dense", x[:, 0])))


def batches(examples: list[meanings.Example], tokenizer: Any, order: random.Random) -> Iterator[tuple[Any, Any, Any]]:
    """Of texts of about one length. The last tensor marks the labels that each pair may have."""
    encoded = tokenizer.encode_batch([example[:2] for example in examples], truncation=Truncation(96))
    rows = sorted(zip(encoded, examples, strict=True), key=lambda row: len(row[0]) + 2 * order.random())
    groups = [rows[start : start + BATCH] for start in range(0, len(rows), BATCH)]
    for group in order.sample(groups, len(groups)):
        width = (max(len(found) for found, _ in group) + 3) // 4 * 4  # each new shape is compiled anew
        ids = [found.ids + [0] * (width - len(found)) for found, _ in group]
        sides = [found.type_ids + [0] * (width - len(found)) for found, _ in group]
        allowed = [[label in example.labels for label in range(3)] for _, example in group]
        yield torch.tensor(ids), torch.tensor(sides), torch.tensor(allowed)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--to", type=Path, default=judge.SOURCE.adapter)
    parser.add_argument("--epochs", type=int, default=EPOCHS)
    options = parser.parse_args()
    torch.manual_seed(0)
    order, examples = random.Random(0), meanings.Examples()
    base = load_file(hf_hub_download(judge.SOURCE.name, "model.safetensors"))
    tokenizer = Tokenizer.from_file(hf_hub_download(judge.SOURCE.name, "tokenizer.json"))
    tokenizer.padding = None
    model = Model(base)
    thin = [value for name, value in model.own.items() if ":" in name]
    rest = [value for name, value in model.own.items() if ":" not in name]
    optimiser = torch.optim.AdamW([{"params": thin, "weight_decay": 0.05}, {"params": rest, "weight_decay": 0}])
    for epoch in range(options.epochs):
        found, total = list(batches(examples.draw(order), tokenizer.compile(), order)), 0.0
        for step, (ids, sides, allowed) in enumerate(found, 1):
            done = (epoch + step / len(found)) / options.epochs
            for group, share in zip(optimiser.param_groups, (1, 0.3), strict=True):
                group["lr"] = RATE * share * min(done / 0.04, 1.02 - done)
            with torch.autocast("cpu", torch.bfloat16):
                chances = model.logits(ids, sides).float().log_softmax(-1)
            loss = -chances.masked_fill(~allowed, -1e9).logsumexp(-1).mean()
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.own.values(), 1.0)
            optimiser.step()
            total += loss.item()
            if step % 200 == 0 or step == len(found):
                print(f"epoch {epoch + 1}, step {step} of {len(found)}: loss {total / step:.3f}", flush=True)
        weights = model.own | {f"{_SAMPLED}:sample": base[_SAMPLED].ravel()[:64]}
        save_file({name: value.detach().half() for name, value in weights.items()}, options.to)


if __name__ == "__main__":
    main()

"""Chooses the device, precision and batch size for an encoder."""

from dataclasses import dataclass

import torch


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: torch.dtype
    batch_tokens: int
    threads: int  # batches in progress at once


def device() -> str:
    if not torch.cuda.is_available():
        return "cpu"
    # cuDNN's attention plans each new shape of batch, which takes several times as long as running it.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return "cuda"


def detect() -> Hardware:
    if device() == "cuda":
        return Hardware("cuda", torch.float16, batch_tokens=32_768, threads=1)
    # Without these instructions torch emulates bf16, far more slowly than it runs fp32.
    capabilities = torch.cpu.get_capabilities()
    has_bf16 = any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    precision = torch.bfloat16 if has_bf16 and torch.ops.mkldnn._is_mkldnn_bf16_supported() else torch.float32
    # A larger batch multiplies no faster on one core, and holds more padding.
    return Hardware("cpu", precision, batch_tokens=512, threads=torch.get_num_threads())

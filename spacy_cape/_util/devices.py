"""Choosing where PyTorch runs."""

from typing import Any

from ..errors import CapeError, require


def torch_device(gpu_id: int) -> Any:
    torch = require("torch", "torch")
    if gpu_id >= torch.cuda.device_count():
        raise CapeError(
            f"--gpu-id is {gpu_id}, and PyTorch sees {torch.cuda.device_count()} GPU(s). "
            "Leave it out to use the CPU."
        )
    return torch.device("cpu" if gpu_id < 0 else f"cuda:{gpu_id}")

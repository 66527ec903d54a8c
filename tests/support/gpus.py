"""Fake GPU tensors. They have shapes, number types and devices but no values, so they need no GPU."""

from contextlib import contextmanager
from graphlib import TopologicalSorter

import torch
from torch.utils._python_dispatch import TorchDispatchMode


@contextmanager
def cuda_autocast():
    """`torch.autocast` switches itself off where there is no CUDA."""
    usual = torch.get_autocast_dtype("cuda")
    torch.set_autocast_dtype("cuda", torch.bfloat16)
    torch.set_autocast_enabled("cuda", True)
    try:
        yield
    finally:
        torch.set_autocast_enabled("cuda", False)
        torch.set_autocast_dtype("cuda", usual)


class _RealChecks(TorchDispatchMode):
    """What real kernels refuse, and fake ones let pass."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.overloadpacket in (torch.ops.aten.index_add, torch.ops.aten.index_add_):
            assert args[0].dtype == args[3].dtype, "index_add of two number types"
        return operation(*args, **kwargs or {})


def backward(loss):
    """The gradient of each leaf tensor. Autograd's own engine asks the driver for streams, so this walks the graph."""
    users, waiting = {loss.grad_fn: []}, [loss.grad_fn]
    for node in waiting:
        for earlier in filter(None, (earlier for earlier, _ in node.next_functions)):
            if earlier not in users:
                waiting.append(earlier)
            users.setdefault(earlier, []).append(node)
    gradients, leaves = {(loss.grad_fn, 0): torch.ones_like(loss)}, {}
    with torch.no_grad(), _RealChecks():
        for node in TopologicalSorter(users).static_order():
            given = [gradients.pop((node, index), None) for index in range(len(node._input_metadata))]
            if hasattr(node, "variable"):
                leaves[node.variable] = given[0]
                continue
            found = getattr(node, "apply", node)(*given)
            found = found if isinstance(found, tuple) else (found,)
            for (earlier, index), gradient in zip(node.next_functions, found, strict=False):
                if earlier and gradient is not None:
                    wanted = earlier._input_metadata[index]
                    gradients[earlier, index] = gradient.sum_to_size(wanted.shape).to(wanted.dtype)
    return leaves

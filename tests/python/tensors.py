"""Tensors of another library, which offer nothing but DLPack."""

import sys

import numpy as np


class Tensor:
    def __init__(self, values):
        self.values = np.asarray(values)
        self.shape, self.dtype = self.values.shape, self.values.dtype

    def __dlpack__(self, **request):
        return self.values.__dlpack__(**request)

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()


class GpuTensor(Tensor):
    """Says that it is on a GPU, and hands out its values only to one who asks for them on the host."""

    device = "gpu 99"

    def __dlpack__(self, *, dl_device=None, **request):
        if dl_device != (1, 0):
            raise BufferError("there is no GPU")
        return super().__dlpack__(**request)

    def __dlpack_device__(self):
        return 2, 99

    def __array_namespace__(self):
        return sys.modules[__name__]


def asarray(values, device):
    assert device == GpuTensor.device
    return GpuTensor(values)

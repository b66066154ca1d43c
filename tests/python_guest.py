"""In one process with PyTorch and CuPy, our results are right and their state stays as it was."""

import math
from ctypes import byref, c_double, c_size_t, c_void_p

import cupy
import from_python
import torch
from from_python import check, library, queue_sum, wrapped

N = 1_000_003


def their_state():
    runtime = cupy.cuda.runtime
    pool = runtime.deviceGetMemPool(0)
    return (
        torch.cuda.current_device(),
        torch.cuda.current_stream().cuda_stream,
        torch.cuda.get_rng_state().tolist(),
        torch.cuda.memory_allocated(),
        torch.cuda.memory_reserved(),
        cupy.cuda.get_current_stream().ptr,
        cupy.cuda.driver.ctxGetCurrent(),
        cupy.get_default_memory_pool().total_bytes(),
        pool,
        runtime.memPoolGetAttribute(pool, runtime.cudaMemPoolAttrReleaseThreshold),
        runtime.deviceGetLimit(runtime.cudaLimitStackSize),
    )


def blocking_calls_follow_their_default_stream():
    x, y, total = torch.randn(N, dtype=torch.float64, device="cuda"), cupy.zeros(N), c_double()
    expected = math.fsum((2 * x).tolist())
    torch.cuda._sleep(50_000_000)
    x *= 2
    y += 3
    before = their_state()
    check(library.cudaops_sum_f64(None, c_size_t(N), c_void_p(x.data_ptr()), byref(total)))
    assert total.value == expected
    pointers = [c_void_p(address) for address in (x.data_ptr(), y.data.ptr, y.data.ptr)]
    check(library.cudaops_add_f64(None, c_size_t(N), *pointers))
    assert library.cudaops_sum_f64(None, c_size_t(1 << 39), pointers[0], byref(total)) != 0
    assert their_state() == before
    assert (y == cupy.asarray(x) + 3).all()


def calls_queue_on_their_streams():
    side, other = torch.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)
    with torch.cuda.stream(side), other, wrapped(side.cuda_stream) as first, wrapped(other.ptr) as second:
        x, y = torch.zeros(N + 1, dtype=torch.float64, device="cuda"), cupy.zeros(N + 1)
        for step in range(1, 20):
            y += 1
            torch.cuda._sleep(2_000_000)
            x += 1
            before = their_state()
            queue_sum(first, N, x.data_ptr(), x.data_ptr() + 8 * N)
            queue_sum(second, N, y.data.ptr, y.data.ptr + 8 * N)
            assert their_state() == before
            assert (x[N] * 2).item() == (y[N] * 2).item() == 2 * step * N


def a_torch_graph_captures_a_call():
    x, total = (
        torch.ones(N, dtype=torch.float64, device="cuda"),
        torch.zeros(1, dtype=torch.float64, device="cuda"),
    )
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph), wrapped(torch.cuda.current_stream().cuda_stream) as stream:
        doubled = 2 * x
        queue_sum(stream, N, doubled.data_ptr(), total.data_ptr())
    for value in (1, 10):
        x.fill_(value)
        graph.replay()
        assert total.item() == 2 * value * N


blocking_calls_follow_their_default_stream()
calls_queue_on_their_streams()
a_torch_graph_captures_a_call()
from_python.main()

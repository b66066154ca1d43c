// Every built-in beside CUB, over sizes, kinds of memory and kinds of data. It prints a table for wide.py.
// An argument keeps the cases whose "name memory data" contains it.
#include "wide.cuh"

static const char *wanted = "";

enum Memory { device_memory, managed_memory, pinned_memory, malloc_memory };
static const char *const memory_names[] = {"device", "managed", "pinned", "malloc"};

// Three arrays in one kind of memory, and copies of them for the CPU and for CUB.
template <class T>
struct Pool {
    Memory memory;
    size_t size, next = 0;
    Array<T> xs, ys, zs, expected;
    std::vector<T *> held;
    Operands<T> tested, on_host;

    Pool(Memory memory_, size_t size_, Data data)
        : memory(memory_), size(size_), xs(size, 1, data), ys(size, 2, data), zs(size), expected(size)
    {
        on_host = {size, copy_of(xs, malloc_memory), copy_of(ys, malloc_memory)};
        tested = memory == device_memory
                     ? on_device()
                     : Operands<T>{size, copy_of(xs, memory), copy_of(ys, memory), copy_of(zs, memory)};
    }
    ~Pool()
    {
        for (T *array : held)
            check(cudaops_free(bench.gpu, array));
    }

    T *copy_of(const Array<T> &array, Memory kind)
    {
        held.push_back(static_cast<T *>(cudaops_alloc(kind == malloc_memory ? bench.cpu : bench.gpu,
                                                      cudaops_memory(kind % 3), size, sizeof(T))));
        require(held.back(), cudaops_last_error());
        check(cudaops_copy(bench.gpu, held.back(), array.data, size * sizeof(T)));
        return held.back();
    }

    Operands<T> on_device() const { return {size, xs.data, ys.data, zs.data}; }
    Operands<T> window(size_t n, void *result) { return tested.from(next_window(next, n, size), n, result); }
};

template <class T>
__global__ void count_differences(const T *a, const T *b, size_t n, double tolerance, int *count)
{
    size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < n && a[i] != b[i] && (a[i] == a[i] || b[i] == b[i]) &&
        !(fabs(double(a[i] - b[i])) <= tolerance * fabs(double(b[i]))))
        atomicAdd(count, 1);
}

// A map must give CUB's elements, and a reduction the CPU's bits, through each interface.
template <class T>
static bool is_right(const Work<T> &work, Pool<T> &pool, size_t n)
{
    static Array<int> differences(1);
    static Array<char> queued(sizeof(Result));
    Result found[3] = {}, expected = {};
    Operands<T> theirs = pool.on_device().from(0, n, nullptr);
    theirs.z = pool.expected.data;
    check(cudaMemsetAsync(queued.data, 0, sizeof(Result), bench.stream));
    check(cudaMemsetAsync(differences.data, 0, sizeof(int), bench.stream));
    if (work.writes) {
        copy(theirs.z, theirs.y, n);
        check(work.cub(theirs));
    } else {
        check(work.c(bench.cpu, pool.on_host.from(0, n, &expected)));
    }
    for (int way = 0; way < 3; way++) {
        Operands<T> ours = pool.tested.from(0, n, way == 2 ? static_cast<void *>(queued.data) : &found[way]);
        if (work.writes)
            check(cudaops_copy(bench.queue, ours.z, theirs.y, n * sizeof(T)));
        finish();
        way == 1 ? work.cxx(bench.gpu, ours) : check(work.c(way ? bench.queue : bench.gpu, ours));
        if (work.writes && ours.z != pool.zs.data)
            check(cudaops_copy(bench.queue, pool.zs.data, ours.z, n * sizeof(T)));
        if (work.writes)
            count_differences<<<unsigned(n / 256 + 1), 256, 0, bench.stream>>>(
                pool.zs.data, theirs.z, n, work.family == "sin" ? 1e-6 : 0, differences.data);
    }
    copy(reinterpret_cast<char *>(&found[2]), queued.data, sizeof(Result));
    return differences.fetch()[0] == 0 &&
           std::all_of(found, found + 3, [&](const Result &result) { return same_bits(result, expected); });
}

// CUB on copies in device memory.
template <class T>
static cudaError_t cub_on_copies(const Work<T> &work, const Pool<T> &pool, Operands<T> from)
{
    Operands<T> to = pool.on_device().from(0, from.n, from.result);
    to.x = pool.expected.data; // so that the pool keeps its data
    to.y = to.z;
    if (work.reads > 0)
        copy(to.x, from.x, from.n);
    if (work.reads > 1)
        copy(to.y, from.y, from.n);
    check(work.cub(to));
    if (work.writes)
        copy(from.z, to.z, from.n);
    return cudaSuccess;
}

template <class T>
static void measure(const Work<T> &work, Pool<T> &pool, size_t n, const std::string &name)
{
    static Array<char> on_device(sizeof(Result));
    static cudaops::pinned_vector<Result> pinned(1, bench.gpu);
    Result on_host = {};
    require(is_right(work, pool, n), (name + " is wrong at " + std::to_string(n)).c_str());

    auto cub = [&](void *result, bool copying) {
        return waited([&, result, copying] {
            return copying ? cub_on_copies(work, pool, pool.window(n, result))
                           : work.cub(pool.window(n, result));
        });
    };
    const bool copies = pool.memory >= pinned_memory;
    auto times = race({[&] { check(work.c(bench.gpu, pool.window(n, &on_host))); },
                       [&] { work.cxx(bench.gpu, pool.window(n, &on_host)); },
                       waited([&] { return work.c(bench.queue, pool.window(n, on_device.data)); }),
                       cub(pinned.data(), pool.memory == malloc_memory), cub(on_device.data, copies)},
                      n < 2000000 ? 31 : 5);
    const Timing theirs = times[3].median < times[4].median ? times[3] : times[4];
    const char *const interfaces[] = {"blocking", "C++", "queued"};
    for (int k = 0; k < 3; k++)
        std::printf("%s %s %zu %zu %.4g %.2g %.4g\n", name.c_str(), interfaces[k], n,
                    n * sizeof(T) * (work.reads + work.writes), times[k].median, times[k].spread,
                    theirs.median);
}

template <class T>
static void sweep(Memory memory, Data data, const std::vector<size_t> &sizes)
{
    std::unique_ptr<Pool<T>> pool;
    for (const Work<T> &work : every_work<T>()) {
        std::string name =
            work.family + "_" + suffix<T> + " " + memory_names[memory] + " " + data_names[data];
        // Of the integers' kinds of data, only the order is particular, and most arithmetic would overflow.
        bool applies = std::is_floating_point_v<T> || data == smooth || (data == rising && work.compares);
        if (!applies || name.find(wanted) == name.npos)
            continue;
        if (!pool)
            pool = std::make_unique<Pool<T>>(memory, std::max<size_t>(sizes.back(), 1 << 25), data);
        for (size_t n : sizes)
            measure(work, *pool, n, name);
    }
}

template <class T>
static void sweep_type()
{
    sweep<T>(device_memory, smooth,
             {1, 37, 1009, 10007, 100003, 314159, 1000003, 3141593, 10000019, 100000007, (1 << 30) - 35});
    for (Data data : {every_exponent, subnormal, with_nan, rising})
        sweep<T>(device_memory, data, {1009, 1000003, 100000007});
    for (Memory memory : {managed_memory, pinned_memory, malloc_memory})
        sweep<T>(memory, smooth, {1, 1009, 10007, 100003, 1000003, 10000019});
}

int main(int argc, char **argv)
{
    wanted = argc > 1 ? argv[1] : "";
    if (!start_bench())
        return 0;
    sweep_type<float>();
    sweep_type<double>();
    sweep_type<int32_t>();
    sweep_type<int64_t>();
}

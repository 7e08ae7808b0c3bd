"""What docs/performance.md compares, and the goal for each comparison."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from results import BadResults, Results, geometric_mean


@dataclass(frozen=True)
class Comparison:
    """Times are in seconds; the goal is how many times as fast as the peer Seira should be."""

    title: str
    peer_name: str
    seira: float
    peer: float
    goal: float | None = None

    @property
    def speed(self) -> float:
        return self.peer / self.seira

    @property
    def missed(self) -> bool:
        return self.goal is not None and self.speed < self.goal


# A title, the peer's name, Seira's benchmark, the peer's, and the goal.
Pair = tuple[str, str, str, str, float | None]
# A table is made only when it is asked for, so that some can be rewritten alone.
Tables = dict[str, Callable[[], list[Comparison]]]

SCANNED = {"int32": "<int>/log2:28", "float": "<float>/log2:28"}
SCANNED |= {"int64": "<std::int64_t>/log2:27", "double": "<double>/log2:27"}
KERNELS = "Kokkos Kernels"


def compare(results: Results, file: str, pairs: list[Pair]) -> list[Comparison]:
    def time(name: str) -> float:
        return results.best(name if name.startswith("nv_wavenet:") else f"{file}:{name}")

    return [Comparison(what, who, time(a), time(b), goal) for what, who, a, b, goal in pairs]


def matrices(results: Results, run: str) -> list[str]:
    """Of a run such as "lower:solve", by any contender, so that none is dropped unnoticed."""
    names = list(dict.fromkeys(name.rpartition("/")[2] for name in results.names(run)))
    if not names:
        raise BadResults(f"{results.folder} has no {run}")
    return names


def over_matrices(
    results: Results, title: str, run: str, peer: str, goal: float | None, counter: str = "step"
) -> Comparison:
    """Geometric means."""
    seira, other = (
        geometric_mean(results.best(f"{run}/{who}/{m}", counter) for m in matrices(results, run))
        for who in ["Seira", peer]
    )
    return Comparison(title, peer, seira, other, goal)


def worst_matrix(
    results: Results, title: str, run: str, peer: str, goal: float | None
) -> Comparison:
    def on(matrix: str) -> Comparison:
        times = [results.best(f"{run}/{who}/{matrix}") for who in ["Seira", peer]]
        return Comparison(f"{title}, worst matrix ({matrix})", peer, times[0], times[1], goal)

    return min(map(on, matrices(results, run)), key=lambda each: each.speed)


def gpu_solves(gpu: Results, prefix: str, goal: float) -> list[Comparison]:
    rows = []
    for side in ["lower", "upper"]:
        title, run = f"{side} solve", f"{prefix}{side}:solve"
        rows += [
            over_matrices(gpu, title, run, "cuSPARSE", goal),
            worst_matrix(gpu, title, run, "cuSPARSE", 1),
        ]
        if not prefix:
            rows.append(over_matrices(gpu, title, run, KERNELS, 10))
        for pool, counter in [("warm", "set_up"), ("cold", "cold_set_up")]:
            title = f"{side} set-up, {pool}"
            rows.append(over_matrices(gpu, title, run, "cuSPARSE", 1 / 1.5, counter))
    return rows


def gpu_sparse(gpu: Results) -> list[Comparison]:
    return gpu_solves(gpu, "", 4.5) + [
        over_matrices(gpu, "lower solve", "lower:solve", "serial loop", None),
        over_matrices(gpu, "symmetric sweep", "sweep:gauss-seidel", "serial loop", None),
        over_matrices(gpu, "ILU(0) factorisation, files", "ilu0:ilu0", "cuSPARSE", 1),
        over_matrices(gpu, "ILU(0) factorisation, files", "ilu0:ilu0", KERNELS, 3),
        over_matrices(gpu, "ILU(1) analysis, three grids", "ilu1:ilu0", KERNELS, 1, "set_up"),
        over_matrices(gpu, "GMRES with ILU(0), to solution", "gmres:gmres", "cuSPARSE", None),
        over_matrices(gpu, "GMRES with ILU(0), to solution", "gmres:gmres", KERNELS, 3),
    ]


def gpu_application_solves(gpu: Results) -> list[Comparison]:
    def sweep(matrix: str) -> Comparison:
        runs = ["app_sweep:gauss-seidel", "app_lower:solve"]
        times = [gpu.best(f"{run}/Seira/{matrix}") for run in runs]
        title = f"symmetric sweep, worst matrix ({matrix})"
        return Comparison(title, "Seira's lower solve", times[0], times[1], 1 / 2.5)

    rows = gpu_solves(gpu, "app_", 5) + [
        over_matrices(gpu, "ILU(0) factorisation", "app_ilu0:ilu0", "cuSPARSE", 1.5),
        worst_matrix(gpu, "ILU(0) factorisation", "app_ilu0:ilu0", "cuSPARSE", 0.9),
        min(map(sweep, matrices(gpu, "app_sweep:gauss-seidel")), key=lambda each: each.speed),
    ]
    return [replace(row, title=f"applications: {row.title}") for row in rows]


def gpu_instances() -> list[Pair]:
    pairs: list[Pair] = [
        (f"dispatch {what}", "Kokkos", f"dispatch{kind}_seira", f"dispatch{kind}_kokkos", 1 / 1.05)
        for what, kind in [
            ("over a count", ""),
            ("over a RangePolicy", "_range"),
            ("over an MDRangePolicy", "_box"),
            ("over a TeamPolicy", "_teams"),
            ("of a 1 KiB functor over a RangePolicy", "_large"),
        ]
    ]
    for size, kib, goal in [("8 KiB", 8, 3), ("8 MiB", 8192, 15)]:
        for how, init, busy, wanted in [
            ("", 1, 0, goal),
            (", uninitialised", 0, 0, 20),
            (", beside a 50 ms kernel", 1, 1, None),
        ]:
            seira, kokkos = (
                f"view_{who}/KiB:{kib}/init:{init}/busy:{busy}" for who in ["seira", "kokkos"]
            )
            pairs.append((f"View of {size} made and dropped{how}", "Kokkos", seira, kokkos, wanted))
    return pairs + [
        ("ping-pong by events", "fences", "ping_pong_events", "ping_pong_fences", 2),
        ("4 threads' temporaries", "Kokkos", "temporaries_seira", "temporaries_kokkos", 3),
    ]


def busy_views(gpu: Results) -> Comparison:
    """Against an idle time that starts with equally cold caches."""

    def case(view: str, busy: int) -> Comparison:
        times = [gpu.best(f"instance:view_seira/{view}/busy:{each}") for each in [busy, 4]]
        title = "View beside a busy instance, worst case"
        return Comparison(title, "Seira when idle", times[0], times[1], 0.5)

    views = [f"KiB:{kib}/init:{init}" for kib in [8, 8192] for init in [0, 1]]
    cases = [case(view, busy) for view in views for busy in [1, 2, 3]]
    return min(cases, key=lambda each: each.speed)


def programs(on_gpu: bool) -> list[Pair]:
    def pair(title: str, name: str, peer: str, peer_name: str, goal: float | None) -> Pair:
        stem, slash, size = name.partition("/")
        names = [f"{stem}_{who}{slash}{size}" for who in ["seira", peer]]
        return title, peer_name, names[0], names[1], goal

    steps = [(f"Jacobi step, {side}^2", f"jacobi/side:{side}") for side in [128, 256]]
    turn = ("tournament turn", "tournament")
    sizes = [("10,000", 100, 4), ("100,000", 317, 4), ("2 million", 1415, 1)]
    solves = [(f"CG iteration, {rows} rows", f"cg/side:{side}", goal) for rows, side, goal in sizes]
    if not on_gpu:
        cases = [*steps, turn]
        return [pair(title, name, "launches", "launches", None) for title, name in cases]
    return [
        pair("stage of 132 x 256 threads", "stages", "grid_sync", "grid.sync()", 1 / 1.25),
        pair("stage of 132 x 256 threads", "stages", "launches", "launches", None),
        *(pair(*step, "cuda_graph", "CUDA graph", 1) for step in steps),
        pair(*turn, "launches", "host-driven loop", 5),
        pair(*turn, "cuda_graph", "conditional CUDA graph", None),
        *(pair(title, name, "kokkos_kernels", KERNELS, goal) for title, name, goal in solves),
        *(pair(*solve[:2], "cooperative", "cooperative kernel", 0.9) for solve in solves),
        *(pair(*solve[:2], "cuda_graph", "conditional CUDA graph", None) for solve in solves),
    ]


def graphs() -> list[Pair]:
    pairs: list[Pair] = []
    for rows, side, goal in [("10,000", 100, 3), ("100,000", 317, 3), ("2 million", 1415, 1)]:
        title = f"CG iteration of library calls, {rows} rows"
        seira, loop, hand = (
            f"library_cg_{who}/side:{side}" for who in ["prepared", "host_loop", "by_hand"]
        )
        pairs.append((title, "its host loop", seira, loop, goal))
        pairs.append((title, "a CUDA graph by hand", seira, hand, 0.95))
        own = f"library_cg_own_updates/side:{side}"
        pairs.append(("the same with its updates as stages", "the host loop", own, loop, None))
    for how, mode in [("one kernel", 1), ("a graph", 2)]:
        title = f"host's time for 100 prepared stages, as {how}"
        pairs.append((title, "one Kokkos launch", f"host_prepared/mode:{mode}", "host_launch", 0.5))
    for side in [16, 64, 128]:
        seira, peer = (f"solve_and_scan/replayed:{each}/side:{side}" for each in [1, 0])
        pairs.append((f"replay of a solve and a scan, {side}^3", "their launches", seira, peer, 1))
    return pairs


def applications(on_gpu: bool) -> list[Pair]:
    """On a CPU the one goal is not to be slower than plain launches."""

    def goal(wanted: float) -> float:
        return wanted if on_gpu else 1

    pairs: list[Pair] = []
    for cells, wanted in [(20, 5), (50, 2), (100, 1.1)]:
        title, seira = f"application CG iteration, {cells}^3", f"cg_seira/cells:{cells}/mode:0"
        pairs.append((title, "its launches", seira, f"cg_launches/cells:{cells}", goal(wanted)))
        if on_gpu:
            pairs.append((title, "fewer waits", seira, f"cg_fewer_waits/cells:{cells}", None))
    title, seira = "step of 64 mesh blocks", "mesh_seira/mode:0"
    pairs.append((title, "a launch a block", seira, "mesh_launches", goal(10)))
    pairs.append((title, "a kernel batched by hand", seira, "mesh_batched", 0.8))
    for how, name, peer in [
        ("count as a number", "number", "launches"),
        ("count in a View", "view", "launches"),
        ("the same beside a narrow team stage", "beside_team", "launches_and_team"),
        ("blocks, count in a View", "blocks", "launches"),
        ("count in a View, within while_", "view_in_loop", "launches"),
    ]:
        names = f"stream_{name}", f"stream_{peer}"
        pairs.append((f"streaming stage, {how}", "its launches", *names, goal(0.95)))
    if not on_gpu:
        return pairs
    for percent in [50, 90, 99, 100]:
        names = f"busy_start/percent:{percent}", "busy_start/percent:0"
        title = f"program beside a kernel on {percent}% of the GPU"
        pairs.append((title, "one after the other", *names, 1 / 1.5))
    title, seira = "16 stages that each hold 1 KiB", "large_object_seira"
    return pairs + [
        (title, "each holds one View", seira, "small_object_seira", None),
        (title, "their launches", seira, "large_object_launches", None),
    ]


def cpu_applications(cpu: Results) -> list[Comparison]:
    sizes = [("10,000", 100), ("100,000", 317), ("2 million", 1415)]
    solves: list[Pair] = [
        (f"CG iteration, {rows} rows", "launches", f"cg_seira/side:{n}", f"cg_launches/side:{n}", 1)
        for rows, n in sizes
    ]
    return compare(cpu, "program", programs(False)) + [
        replace(each, title=f"{each.title}, {threads}")
        for threads, suffix in [("all cores", ""), ("2 threads", "_pair")]
        for each in compare(cpu, f"applications{suffix}", applications(False))
        + compare(cpu, f"program{suffix}", solves)
    ]


def stages() -> list[Pair]:
    def pair(title: str, name: str, size: str, peer: str, goal: float) -> Pair:
        seira, other = (f"{name}/program:{way}/{size}" for way in [1, 0])
        return title, peer, seira, other, goal

    cases = [(f"solve stage, 7-point grid {n}^3", "solve", f"side:{n}") for n in [16, 64, 128]]
    sizes = [12, 20, 26]
    for call, stem in [("inclusive_scan_stage", "scan"), ("scan_stage", "functor_scan")]:
        for name, kind in [("int32", "int"), ("double", "double")]:
            cases += [(f"{call} of 2^{n} {name}", f"{stem}<{kind}>", f"log2:{n}") for n in sizes]
    cases.append(("wavefront stage of cells, 512^2", "wavefront_of_cells", "side:512"))
    cases.append(("wavefront stage of tiles, 128^3", "wavefront_of_tiles", "side:128"))
    solves = [(f"ILU(0) CG iteration, {n}^3", f"side:{n}", g) for n, g in [(16, 1.5), (64, 1.0)]]
    return [
        *(pair(*case, "its launches", 1 / 1.15) for case in cases),
        *(pair(title, "preconditioned_cg", n, "host loop", goal) for title, n, goal in solves),
    ]


def functor_scans(goal: float) -> list[Pair]:
    return [
        (f"parallel_scan of {name}", "Kokkos", f"functor_seira{n}", f"functor_kokkos{n}", goal)
        for name, n in SCANNED.items()
    ]


def gpu_scans() -> list[Pair]:
    cases = [(name, size, 1.0) for name, size in SCANNED.items()]
    cases += [(f"2^{n} int32", f"<int>/log2:{n}", 1 / 1.15) for n in [10, 18, 22, 24]]
    views: list[Pair] = [
        (f"inclusive_scan of {name}", "CUB", f"scan_seira{n}", f"scan_cub{n}", goal)
        for name, n, goal in cases
    ]
    copy: Pair = ("inclusive_scan of double", "a copy", "scan_seira<double>", "plain_copy", None)
    return [*views, copy, *functor_scans(3)]


def gpu_recurrences(gpu: Results) -> list[Comparison]:
    def pair(title: str, stem: str, case: str, goal: float) -> Comparison:
        """The peer's benchmarks have their tile's shape before the case."""
        variants = [name for name in gpu.names(f"wavefront:{stem}_launches") if case in name]
        if not variants:
            raise BadResults(f"{gpu.folder} has no {stem}_launches of {case}")
        seira = gpu.best(f"wavefront:{stem}_seira/{case}")
        return Comparison(title, "a launch a diagonal", seira, min(map(gpu.best, variants)), goal)

    return [
        pair("alignment of two mitochondria", "align", "pair:0", 2),
        pair("alignment of two H. pylori slices", "align", "pair:1", 2),
        pair("transport sweep, 128^3, one angle", "sweep", "side:128", 2),
        pair("transport sweep, 32^3, 32 angles and 16 groups", "sweep", "side:32", 1),
        pair("transport sweep, 64^3, 32 angles and 16 groups", "sweep", "side:64", 1),
    ]


def gpu_wavenet(gpu: Results) -> list[Pair]:
    pairs: list[Pair] = []
    for batch, goal in [(1, 1.7), (8, 1.8), (64, 1.2)]:
        title, shape = f"WaveNet sample, batch {batch}", f"layers:20/R:64/batch:{batch}"
        seira, vendor = f"wavenet_seira/{shape}", f"nv_wavenet:nv_wavenet/batch:{batch}"
        if gpu.names(vendor):
            pairs.append((title, "nv-wavenet", seira, vendor, goal))
        if batch < 64:
            pairs.append((title, "a launch a layer", seira, f"wavenet_launches/{shape}", 8))
    return pairs


def gpu_transfers(gpu: Results) -> list[Comparison]:
    def halo(ranks: int, way: str, peer: str, goal: float | None) -> Pair:
        title = f"halo step, {['one rank', 'two ranks'][ranks - 1]}"
        title += ", device_wait" if way != "seira" else ""
        name = "fence, then MPI" if peer == "fence" else "overlap by hand"
        return title, name, f"halo_step/{way}", f"halo_step/{peer}", goal

    post = ("posting behind a 10 ms kernel", "fence, then MPI")
    one: list[Pair] = [(*post, "post_exchange/seira", "post_exchange/fence", 100)]
    one += [halo(1, "seira", "fence", 1.3), halo(1, "seira", "by_hand", 1 / 1.05)]
    one.append(halo(1, "device_wait", "by_hand", None))
    two = [halo(2, "seira", peer, None) for peer in ["fence", "by_hand"]]
    return compare(gpu, "comm1", one) + compare(gpu, "comm2", two)


def gpu_exchanges(gpu: Results) -> list[Comparison]:
    def heat(side: int, way: str, peer: str, goal: float | None) -> Pair:
        title = f"heat step, {side}^3" + (", faces copied on the device" * (way == "self_copies"))
        # Overlap by hand is the best of all its shapes, since it may hide the sum or the core.
        name, shape = ("fence, then MPI", "/0") if peer == "fence" else ("overlap by hand", "")
        return title, name, f"heat_program/{way}/{side}", f"heat_by_hand/{side}{shape}", goal

    calls = "halo_step/no_interior/8"
    pairs: list[Pair] = [
        ("8 B and a kernel, in a program", "sendrecv", "planned_step/program/8", calls, 2.5),
        ("8 B and a kernel, by start", "sendrecv", "planned_step/calls/8", calls, None),
        heat(32, "through_mpi", "fence", 4),
        heat(32, "through_mpi", "overlap", 2.5),
        heat(256, "through_mpi", "fence", None),
        heat(256, "through_mpi", "overlap", 1),
        heat(32, "self_copies", "fence", None),
        heat(256, "self_copies", "overlap", None),
    ]
    return compare(gpu, "comm1", pairs)


def gpu_multigrid(gpu: Results) -> list[Comparison]:
    rows = []
    for side, goals in {32: (4, 5), 64: (2.5, 3), 128: (1, 1.5), 256: (0.8, 1.2)}.items():
        title, own = f"multigrid iteration, {side}^3", gpu.best(f"multigrid{side}:Seira/multicolor")
        launches = gpu.best(f"multigrid{side}:{KERNELS}/multicolor")
        rows += [
            Comparison(title, "NVIDIA's HPCG", own, gpu.best(f"nvidia_hpcg:{side}"), goals[0]),
            Comparison(title, f"launches with {KERNELS}", own, launches, goals[1]),
        ]
    return rows


def gpu_tables(gpu: Results) -> Tables:
    hops: list[Pair] = [
        ("hop by Mailbox", "bare CUDA", "hop_by_mailbox", "hop_by_value_in_cuda", 1 / 1.25),
        ("hop by wait, 512 bytes", "bare CUDA", "hop_by_wait", "hop_by_flag_in_cuda", 1 / 1.25),
        ("relaunch of 132 x 256 threads", "Kokkos", "relaunch_ordered", "relaunch_kokkos", 1 / 1.2),
    ]
    return {
        "multigrid": lambda: gpu_multigrid(gpu),
        "ordered": lambda: compare(gpu, "ordered", hops),
        "instances": lambda: [*compare(gpu, "instance", gpu_instances()), busy_views(gpu)],
        "programs": lambda: compare(gpu, "program", programs(True)),
        "applications": lambda: compare(gpu, "applications", applications(True)),
        "stages": lambda: compare(gpu, "stages", stages()),
        "graphs": lambda: compare(gpu, "graphs", graphs()),
        "scans": lambda: compare(gpu, "scan", gpu_scans()),
        "recurrences": lambda: gpu_recurrences(gpu),
        "sparse-applications": lambda: gpu_application_solves(gpu),
        "sparse": lambda: gpu_sparse(gpu),
        "wavenet": lambda: compare(gpu, "wavenet", gpu_wavenet(gpu)),
        "transfers": lambda: gpu_transfers(gpu),
        "exchanges": lambda: gpu_exchanges(gpu),
    }


def cpu_sparse(cpu: Results) -> list[Comparison]:
    title, run = "applications: lower solve", "app_lower:solve"

    def set_up(matrix: str) -> Comparison:
        own = cpu.best(f"{run}/Seira/{matrix}", "cold_set_up")
        serial = cpu.best(f"{run}/serial loop/{matrix}")
        what = f"applications: cold set-up, worst matrix ({matrix})"
        return Comparison(what, "one serial solve", own, serial, 1 / 5)

    rows = [
        over_matrices(cpu, title, run, "serial loop", 5),
        worst_matrix(cpu, title, run, "serial loop", 1),
        min(map(set_up, matrices(cpu, run)), key=lambda each: each.speed),
    ]
    for threads, run in [("all cores", "lower:solve"), ("2 threads", "pair:solve")]:
        title = f"lower solve, {threads}"
        rows += [
            over_matrices(cpu, title, run, "serial loop", None),
            worst_matrix(cpu, title, run, "serial loop", 1 / 1.1),
            over_matrices(cpu, title, run, KERNELS, 1.5),
        ]
    grids: list[Pair] = [
        (f"lower solve, {m}", "serial loop", f"solve/Seira/{m}", f"solve/serial loop/{m}", 3)
        for m in ["7-point grid 128^3", "27-point grid 96^3"]
    ]
    title, run = "ILU(0) factorisation, all cores", "ilu0:ilu0"
    return [
        *rows,
        *compare(cpu, "lower", grids),
        over_matrices(cpu, title, run, KERNELS, None),
        *(worst_matrix(cpu, title, run, peer, None) for peer in [KERNELS, "serial loop"]),
    ]


def cpu_table(cpu: Results) -> list[Comparison]:
    dispatches = [cpu.best(f"instance:dispatch_{who}") for who in ["seira", "kokkos"]]
    return [
        *compare(cpu, "scan", functor_scans(1.2)),
        Comparison("dispatch", "Kokkos", dispatches[0], dispatches[1]),
    ]


def cpu_recurrences(cpu: Results) -> list[Comparison]:
    peer, tiles = "tiles by hand", "align_wavefront/rows:4"
    pairs: list[Pair] = [
        (f"alignment of two {name}", peer, f"align_seira/pair:{n}", f"{tiles}/pair:{n}", 2)
        for n, name in enumerate(["mitochondria", "H. pylori slices"])
    ]
    return compare(cpu, "wavefront", pairs)


def cpu_transfers(cpu: Results) -> list[Comparison]:
    def row(title: str, seira: str, peer: str, goal: float | None) -> Comparison:
        return Comparison(title, "plain MPI", cpu.best(seira), cpu.best(peer), goal)

    def within_a_microsecond(each: Comparison) -> Comparison:
        return replace(each, goal=each.peer / (each.peer + 1e-6))

    def one_way(size: int, title: str) -> Comparison:
        both = row(title, f"comm2:ping_pong/seira/{size}", f"comm2:ping_pong/mpi/{size}", 1 / 1.05)
        return replace(both, seira=both.seira / 2, peer=both.peer / 2)

    pending = "comm2:beside_pending"
    rows = [
        within_a_microsecond(one_way(8, "message of 8 B, one way")),
        one_way(8 << 20, "message of 8 MiB, one way"),
        row("exchange beside 4000 pending receives", f"{pending}/seira", f"{pending}/mpi", 1 / 3),
    ]
    for ranks in [2, 8]:
        for way in ["variable", "view", "checked"]:
            name, title = f"comm{ranks}:allreduce", f"allreduce of a double, {way}, {ranks} ranks"
            each = row(title, f"{name}/{way}", f"{name}/mpi", None)
            rows.append(each if way == "checked" else within_a_microsecond(each))
    for side in [32, 128]:
        peer = cpu.best(f"comm8:heat_by_hand/{side}")
        seira = cpu.best(f"comm8:heat_program/self_copies/{side}")
        rows.append(Comparison(f"heat step, {side}^3, 8 ranks", "plain MPI", seira, peer, 1))
    return rows

#!/usr/bin/env python3
"""Runs every benchmark of a build beside its peers, and writes Google Benchmark JSON.

Each program checks its answers. The exit status is 1 if one fails or times out.
"""

import argparse
import json
import lzma
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

TIME_LIMIT = 1800
BENCHMARKS = ["ordered", "instance", "program", "applications", "scan", "stages"]
BENCHMARKS += ["graphs", "wavefront", "wavenet"]
GRIDS = ["--grid=5:1024", "--grid=7:128", "--grid=27:96"]
SHAPES = [f"--shape={shape}:1000000" for shape in ["chain", "arrow", "bordered"]]
TENTHS = ["--grid=5:324", "--grid=7:59", "--grid=27:45", *(shape[:-1] for shape in SHAPES)]
FILLED_GRIDS = ["--grid=5:512", "--grid=7:64", "--grid=27:32"]
SOLVES: dict[str, list[str]] = {
    "lower": [],
    "upper": ["--triangle=upper"],
    "sweep": ["--method=gauss-seidel"],
    "ilu0": ["--method=ilu"],
}
MULTIGRID_SIDES = [32, 64, 128, 256]
# These application matrices stand for triangles alone.
ONLY_SOLVED = {"factors_2d", "factors_3d", "bordered"}
# Open MPI is told to allow root, as containers need.
MPI_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OMP_PROC_BIND": "false",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
}

Job = tuple[str, list[str], dict[str, str]]


def first_line(*command: str) -> str:
    if shutil.which(command[0]) is None:
        return ""
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    return done.stdout.partition("\n")[0].strip() if done.returncode == 0 else ""


def machine() -> dict[str, str]:
    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return {
        "cpu": cpu[1] if cpu else platform.machine(),
        "cores": str(len(os.sched_getaffinity(0))),
        "gpu": first_line("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"),
        "driver": first_line("nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"),
        "mpi": first_line("mpiexec", "--version"),
    }


def unpack_matrices(data: Path | None, folder: Path) -> list[str]:
    """All but bcsstm25, which is a bare diagonal."""
    packed = sorted(data.glob("matrices/*.mtx.xz")) if data else []
    names = [path for path in packed if path.name != "bcsstm25.mtx.xz"]
    for path in names:
        (folder / path.stem).write_bytes(lzma.decompress(path.read_bytes()))
    return [str(folder / path.stem) for path in names]


def jobs(
    programs: Path, out: Path, matrices: list[str], applications: list[Path], repetitions: int
) -> Iterator[Job]:
    def benchmark(name: str, result: str) -> list[str]:
        return [
            str(programs / f"seira_bench_{name}"),
            f"--benchmark_out={out / result}.json",
            f"--benchmark_repetitions={repetitions}",
            "--benchmark_min_time=0.03",
        ]

    def solve(result: str, *arguments: str) -> list[str]:
        common = ["--values=benchmark", f"--samples={repetitions}", f"--json={out / result}.json"]
        return [str(programs / "seira_solve"), *common, *arguments]

    # The repetitions of all sides take turns, so that a slow spell does not fall on one alone.
    mixed = "--benchmark_enable_random_interleaving"
    for name in BENCHMARKS:
        # The threads that this one starts would inherit a binding, and so share one core.
        unbound = {"OMP_PROC_BIND": "false"} if name == "instance" else {}
        yield name, [*benchmark(name, name), mixed], unbound
    # Its baselines come first, while the process is fresh.
    yield "pool", benchmark("pool", "pool"), {"OMP_PROC_BIND": "false"}
    for name in ["program", "applications"]:
        chosen = "--benchmark_filter=-mode:[12]|fused|separate|kokkos_"
        command = [*benchmark(name, f"{name}_pair"), chosen, mixed]
        yield f"{name}_pair", command, {"OMP_NUM_THREADS": "2"}
    for name, arguments in SOLVES.items():
        # Kokkos Kernels takes minutes to analyse the grids for a factorisation.
        yield name, solve(name, *arguments, *matrices, *([] if name == "ilu0" else GRIDS)), {}
        taken = [m for m in applications if name in {"lower", "upper"} or m.stem not in ONLY_SOLVED]
        if taken:
            command = solve(f"app_{name}", "--peer=cusparse", *arguments, *map(str, taken))
            yield f"app_{name}", command, {}
    yield "pair", solve("pair", *matrices, *GRIDS), {"OMP_NUM_THREADS": "2"}
    own_values = ["--method=gmres", "--values=file", "--keep-going"]
    valued = [name for name in matrices if "pattern" not in Path(name).read_text()[:60]]
    yield "gmres", solve("gmres", *own_values, *valued), {}
    yield "ilu1", solve("ilu1", "--method=ilu", "--fill-level=1", *FILLED_GRIDS), {}
    for size, sources in [("small", TENTHS), ("large", GRIDS + SHAPES)]:
        for method in ["solve", "ilu"]:
            name = f"{size}_{method}"
            yield name, solve(name, "--no-peers", f"--method={method}", *sources), {}
    for side in MULTIGRID_SIDES:
        name = f"multigrid{side}"
        options = [f"--grid={side},{side},{side}", "--ordering=multicolor"]
        yield name, [str(programs / "seira_multigrid"), *options, f"--json={out / name}.json"], {}
    for ranks, chosen in [(1, "-ping_pong"), (2, "-heat"), (8, "heat|allreduce")]:
        command = [*benchmark("comm", f"comm{ranks}"), f"--benchmark_filter={chosen}"]
        yield f"comm{ranks}", ["mpiexec", "-n", str(ranks), *command], MPI_SETTINGS


def run(command: list[str], settings: dict[str, str], log: Path) -> bool:
    defaults = {"OMP_PROC_BIND": "spread", "OMP_PLACES": "threads"}
    with log.open("w") as file:
        try:
            environment = defaults | dict(os.environ) | settings
            done = subprocess.run(
                command, stdout=file, stderr=file, env=environment, timeout=TIME_LIMIT
            )
        except (subprocess.TimeoutExpired, OSError) as error:
            print(error, file=file)
            return False
    return done.returncode == 0


def time_nv_wavenet(program: Path, result: Path) -> None:
    """The best of its modes, from its own timing program, which checks no answer."""
    benchmarks = []
    for batch in [1, 8, 64]:
        rates: list[float] = []
        for mode in [2, 3, 4]:
            samples = 16384 if batch < 64 and mode > 2 else 1024
            shape = f"-l 20 -r 64 -s 256 -p 32 -m {mode} -b {batch} -n {samples}".split()
            done = subprocess.run([program, *shape], capture_output=True, text=True, timeout=60)
            rates += map(float, re.findall(r"Sample rate: ([\d.]+) kHz", done.stdout))
        if max(rates, default=0) > 0:
            name = f"nv_wavenet/batch:{batch}"
            benchmarks.append({"name": name, "run_type": "iteration", "step": 1e-3 / max(rates)})
    result.write_text(json.dumps({"context": machine(), "benchmarks": benchmarks}))


def time_nvidia_hpcg(program: Path, result: Path) -> None:
    """The best of its sizes of slice, from its own program, which checks its answer."""
    benchmarks = []
    for side in MULTIGRID_SIDES:
        for rows in [4096, 512] if side < 256 else [4096]:
            options = [f"--n{axis}={side}" for axis in "xyz"] + ["--rt=1", "--b=1", f"--gss={rows}"]
            with tempfile.TemporaryDirectory() as folder:
                done = subprocess.run(
                    [program, *options], capture_output=True, text=True, timeout=300, cwd=folder
                )
            seconds = re.search(r"Time Summary::Total=(\S+)", done.stdout)
            count = re.search(r"Total number of optimized iterations=(\d+)", done.stdout)
            if seconds and count and "result is VALID" in done.stdout:
                name, step = f"{side}/slice:{rows}", float(seconds[1]) / int(count[1])
                benchmarks.append({"name": name, "run_type": "iteration", "step": step})
    result.write_text(json.dumps({"context": machine(), "benchmarks": benchmarks}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the perf_tests folder of a build")
    parser.add_argument("out", type=Path, help="a folder for the results and logs")
    parser.add_argument("--data", type=Path, default=os.environ.get("SEIRA_TEST_DATA"))
    parser.add_argument(
        "--applications", type=Path, metavar="FOLDER", help="from application_matrices.py"
    )
    parser.add_argument("--repetitions", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="of the result files")
    parser.add_argument("--nv-wavenet", type=Path, metavar="PROGRAM", help="its timing program")
    parser.add_argument("--nvidia-hpcg", type=Path, metavar="PROGRAM", help="its xhpcg")
    options = parser.parse_args()
    if not (options.programs / "seira_solve").exists():
        parser.error(f"{options.programs} has no seira_solve")
    if options.data and not (options.data / "matrices").is_dir():
        parser.error(f"{options.data} has no folder matrices")
    applications = sorted(options.applications.glob("*.mtx")) if options.applications else []
    if options.applications and not applications:
        parser.error(f"{options.applications} has no .mtx files")
    options.out.mkdir(parents=True, exist_ok=True)

    failed = False
    context = machine()
    data = {"SEIRA_TEST_DATA": str(options.data)} if options.data else {}
    with tempfile.TemporaryDirectory() as folder:
        matrices = unpack_matrices(options.data, Path(folder))
        programs = options.programs.resolve()
        every = list(jobs(programs, options.out, matrices, applications, options.repetitions))
        for name in set(options.only or []) - {job[0] for job in every}:
            parser.error(f"there is no {name}; there are {', '.join(job[0] for job in every)}")
        for name, command, settings in every:
            # Two threads and eight ranks are for a host back end, and the largest grid is not.
            others = ("pair", "comm8") if context["gpu"] else ("multigrid256",)
            if name not in (options.only or [name]) or (name.endswith(others) and not options.only):
                continue
            result, log = options.out / f"{name}.json", options.out / f"{name}.log"
            program = next(Path(word) for word in command if "/seira_" in word)
            start = time.monotonic()
            right = program.exists() and run(command, data | settings, log)
            if not program.exists() or "needs Kokkos Kernels" in log.read_text(errors="replace"):
                print(f"{name}: not built")
                result.unlink(missing_ok=True)
            elif right:
                results = json.loads(result.read_text())
                results["context"] |= context
                result.write_text(json.dumps(results, indent=1))
                print(f"{name}: done in {time.monotonic() - start:.0f} s", flush=True)
            else:
                print(f"{name}: FAILED; see {log}", flush=True)
                result.unlink(missing_ok=True)
                failed = True
    if options.nv_wavenet:
        time_nv_wavenet(options.nv_wavenet.resolve(), options.out / "nv_wavenet.json")
    if options.nvidia_hpcg:
        time_nvidia_hpcg(options.nvidia_hpcg.resolve(), options.out / "nvidia_hpcg.json")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())

#!/usr/bin/env python3
"""Runs every benchmark that this machine can: the stages, then the whole command.

If dials.find_spots is on the PATH, it is timed on the same files.
"""

import argparse
import importlib.util
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import h5py
import nxmx

ROOT = Path(__file__).resolve().parent.parent
P6_SPOTS = 1359  # as DIALS finds them with its default settings
P6_CELL = "--cell", "57.8,57.8,150.2,90,90,90", "--space-group", "P41212", "--stills"
TO_CSV = "-o", "spots.csv"
TO_H5 = "-o", "spots.h5"
TO_REPORT = "-o", "report.html"
DISTINCT_STILLS = 96  # 600 MB, which is more than a processor's cache holds
FRAMES_A_TURN = 360


@dataclass
class Usage:
    seconds: float
    peak_megabytes: float
    output: str


def measure(command: Sequence[object], folder: Path, cores: int | None = None) -> Usage:
    """Runs a command to its end, on the first few cores if `cores` is given."""
    words = [str(word) for word in command]
    if cores:
        chosen = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
        words = ["taskset", "-c", chosen, *words]
    start = time.perf_counter()
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(words)}")
    return Usage(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def check(found: int, expected: int) -> None:
    if found != expected:
        sys.exit(f"{found} spots, where there should be {expected}")


def spots_in(summary: str) -> int:
    match = re.search(r"^spots +(\d+)|^Saved (\d+) reflections", summary, re.MULTILINE)
    return int(match[1] or match[2]) if match else -1


def each_further_frame(seconds_for: Callable[[int], float], few: int, many: int) -> float:
    """Seconds a frame without the start-up: the median of three pairs of runs."""
    return statistics.median(
        (seconds_for(many) - seconds_for(few)) / (many - few) for _ in range(3)
    )


def report(what: str, figure: str, target: str = "") -> None:
    print(f"{what:<46} {figure:<44} {target}", flush=True)


def share_of(rate: float, floor: float) -> str:
    return f"{rate:.0f} frames/s: {rate / floor:.0%} of the floor"


class Bench:
    def __init__(self, build: Path, data: Path, folder: Path) -> None:
        self.braggart = build / "braggart"
        self.stages = [str(build / "braggart_bench"), "--data", str(data)]
        self.folder = folder

    def write(self, frame: str, kind: str, distinct: int, count: int) -> str:
        """Writes a few files, and links them into a long series. Returns its template."""
        folder = self.folder / f"{frame}_{kind}"
        folder.mkdir()
        option = "--stills" if kind == "still" else "--sweep"
        subprocess.run(
            [*self.stages, "--frames", frame, "--write", str(folder), option, str(distinct)],
            check=True,
        )
        for index in range(count):
            os.link(
                folder / f"{kind}_{index % distinct + 1:03}.cbf", folder / f"x_{index + 1:05}.cbf"
            )
        return str(folder / "x_#####.cbf")

    def find(self, template: str, frames: int, *options: object, cores: int | None = None) -> Usage:
        return measure(
            [self.braggart, "find", template, "--images", f"1:{frames}", *options],
            self.folder,
            cores,
        )

    def rows_written(self, name: str = "spots.csv") -> int:
        """The file is then deleted, which would otherwise be a cost of the next run."""
        path = self.folder / name
        if path.suffix == ".h5":
            with h5py.File(path) as file:
                rows = len(file["spots/x"])
        else:
            with path.open("rb") as table:
                blocks = iter(lambda: table.read(1 << 20), b"")
                rows = sum(block.count(b"\n") for block in blocks) - 1
        path.unlink()
        return rows

    def floor(self, *arguments: object) -> float:
        """Frames a second that the host can read into pinned memory and upload."""
        rate, threads = measure([*self.stages, "--floor", *arguments], self.folder).output.split()
        report(
            "Floor: reading and uploading alone", f"{float(rate):.0f} frames/s, {threads} threads"
        )
        return float(rate)

    def gpu_rate(
        self, name: str, template: str, floor: float, spots_of: Callable[[int], int], *output: str
    ) -> None:
        def seconds_for(frames: int) -> float:
            usage = self.find(template, frames, "--device", "cuda", *output)
            spots = self.rows_written(output[1]) if output else spots_in(usage.output)
            check(spots, spots_of(frames))
            return usage.seconds

        rate = 1 / each_further_frame(seconds_for, 2400, 24000)
        report(f"GPU, P6 {name} {' '.join(output)}", share_of(rate, floor), "85%")

    def gpu(self, stills: str) -> None:
        files = [stills.replace("#####", f"{index + 1:05}") for index in range(DISTINCT_STILLS)]
        floor = self.floor(*files)
        for output in (TO_H5, TO_CSV):
            self.gpu_rate("stills", stills, floor, lambda frames: frames * P6_SPOTS, *output)
        sweep = self.write("P6", "sweep", FRAMES_A_TURN, 24000)
        # The pattern repeats every six images, so the CPU's counts for two short runs give all.
        base, more = (
            spots_in(self.find(sweep, frames, "--device", "cpu").output) for frames in (60, 66)
        )
        self.gpu_rate(
            "sweep", sweep, floor, lambda frames: base + (more - base) * (frames - 60) // 6, *TO_H5
        )
        self.memory("GPU, P6 sweep", sweep, "cuda")

    def cost(
        self, stills: str, device: str, rounds: int, usual: Sequence[str], extra: Sequence[str]
    ) -> None:
        """Whole runs, with and without the extra options in turn."""
        frames = 10000

        def seconds(*options: str) -> float:
            usage = self.find(stills, frames, "--device", device, *usual, *options)
            check(self.rows_written() if usual else spots_in(usage.output), frames * P6_SPOTS)
            return usage.seconds

        pairs = [(seconds(), seconds(*extra)) for _ in range(rounds)]
        plain, both = (statistics.median(times) for times in zip(*pairs, strict=True))
        report(
            f"{device}, 10,000 P6 stills {' '.join(usual)} with {' '.join(extra[:2])}",
            f"{both:.2f} s against {plain:.2f}: {both / plain - 1:+.1%}",
            "under 10%",
        )

    def memory(self, name: str, template: str, device: str) -> None:
        short, long = (
            self.find(template, frames, "--device", device, "-o", "spots.csv").peak_megabytes
            for frames in (1000, 10000)
        )
        report(
            f"{name}: memory, 1,000 and 10,000 frames",
            f"{short:.0f} and {long:.0f} MB",
            "within 10%",
        )

    def cpu_seconds(self, stills: str, threads: int) -> float:
        def seconds_for(frames: int) -> float:
            usage = self.find(
                stills,
                frames,
                "--device",
                "cpu",
                "--threads",
                threads,
                "-o",
                "spots.csv",
                cores=threads,
            )
            check(self.rows_written(), frames * P6_SPOTS)
            return usage.seconds

        return each_further_frame(seconds_for, 10 * threads, 160 * threads)

    def dials_seconds(self, stills: str) -> float:
        def seconds_for(frames: int) -> float:
            files = [stills.replace("#####", f"{index + 1:05}") for index in range(frames)]
            measure(["dials.import", *files], self.folder)
            usage = measure(["dials.find_spots", "imported.expt", "nproc=1"], self.folder, cores=1)
            check(spots_in(usage.output), frames * P6_SPOTS)
            return usage.seconds

        return each_further_frame(seconds_for, 1, 21)

    def cpu_rings(self, stills: str) -> None:
        options = [
            "--algorithm",
            "adaptive",
            "--profile",
            "p.csv",
            "--device",
            "cpu",
            "--threads",
            1,
        ]
        spots = spots_in(self.find(stills, 1, *options).output)

        def seconds_for(frames: int) -> float:
            usage = self.find(stills, frames, *options, cores=1)
            check(spots_in(usage.output), frames * spots)
            return usage.seconds

        one = each_further_frame(seconds_for, 10, 110)
        report("CPU, P6, adaptive with the profile, 1 thread", f"{1e3 * one:.1f} ms a frame")
        if dials := shutil.which("dials.find_spots"):  # pyFAI is expected beside it
            command = [
                Path(dials).with_name("python"),
                ROOT / "bench/sigma_clip.py",
                stills.replace("#####", "00001"),
            ]
            theirs = float(measure(command, self.folder, cores=1).output)
            report(
                "pyFAI's sigma_clip_ng alone, P6, 1 core",
                f"{1e3 * theirs:.0f} ms a frame: {theirs / one:.1f} times ours",
                "20 times",
            )

    def cpu(self, stills: str) -> None:
        one = self.cpu_seconds(stills, 1)
        report("CPU, P6, 1 thread", f"{1e3 * one:.1f} ms a frame")
        if shutil.which("dials.find_spots"):
            dials = self.dials_seconds(stills)
            report(
                "dials.find_spots, P6, 1 core",
                f"{1e3 * dials:.0f} ms a frame: {dials / one:.1f} times ours",
                "35 times",
            )
        for threads in sorted({2, len(os.sched_getaffinity(0))} - {1}):
            gain = one / self.cpu_seconds(stills, threads)
            report(
                f"CPU, P6, {threads} threads",
                f"{gain:.2f} times one",
                "1.8" if threads == 2 else "",
            )
        single = statistics.median(
            self.find(stills, 1, "-o", "spots.csv").seconds for _ in range(9)
        )
        report("One P6 file, start to end", f"{single:.3f} s", "0.15")
        self.memory("CPU, P6 stills", stills, "cpu")
        large = self.find(self.write("H16", "still", 1, 20), 20, "--device", "cpu", "--threads", 1)
        report("CPU, H16, 1 thread: memory", f"{large.peak_megabytes:.0f} MB", "300")


class EigerBench:
    """A sweep of T16 or E16 frames in HDF5, to our own HDF5."""

    def __init__(self, bench: Bench, frame: str, frames: int) -> None:
        self.bench = bench
        self.frame = frame
        self.frames = frames
        self.folder = bench.folder / frame
        self.folder.mkdir()
        subprocess.run(
            [*bench.stages, "--frames", frame, "--write", str(self.folder), "--chunks"], check=True
        )
        nxmx.write_data(self.folder, nxmx.DISTINCT[frame])
        self.master = self.write_master(frames)

    def write_master(self, frames: int) -> str:
        return str(nxmx.write_master(self.folder, nxmx.DISTINCT[self.frame], frames, 0.015))

    def counter(self, *options: str) -> Callable[[int], int]:
        """The pattern repeats every six images, so the CPU's counts for two short runs give all."""
        base, more = (
            spots_in(self.bench.find(self.master, frames, "--device", "cpu", *options).output)
            for frames in (12, 18)
        )
        return lambda frames: base + (more - base) * (frames - 12) // 6

    def timer(
        self, options: Sequence[object], algorithm: Sequence[str] = (), cores: int | None = None
    ) -> Callable[[int], float]:
        spots_of = self.counter(*algorithm)

        def seconds_for(frames: int) -> float:
            usage = self.bench.find(self.master, frames, *options, *algorithm, *TO_H5, cores=cores)
            check(self.bench.rows_written("spots.h5"), spots_of(frames))
            return usage.seconds

        return seconds_for

    def gpu(self, targets: dict[str, str]) -> None:
        """For each of these algorithms."""
        size = (self.folder / "0.chunk").stat().st_size
        floor = self.bench.floor(self.folder / "data.h5", "--frame-bytes", size)
        for algorithm, target in targets.items():
            seconds_for = self.timer(["--device", "cuda"], ["--algorithm", algorithm])
            rate = 1 / each_further_frame(seconds_for, self.frames // 10, self.frames)
            report(
                f"GPU, {self.frame} sweep -o spots.h5, {algorithm}", share_of(rate, floor), target
            )

    def cpu_seconds(self, threads: int, profile: bool = False) -> float:
        """DIALS makes no profile, so by default neither do we."""
        options = ["--device", "cpu", "--threads", threads, *([] if profile else ["--no-profile"])]
        return each_further_frame(self.timer(options, cores=threads), 12 * threads, 48 * threads)

    def dials_seconds(self) -> float:
        spots_of = self.counter()

        def seconds_for(frames: int) -> float:
            measure(["dials.import", self.write_master(frames)], self.folder)
            usage = measure(["dials.find_spots", "imported.expt", "nproc=1"], self.folder, cores=1)
            check(spots_in(usage.output), spots_of(frames))
            return usage.seconds

        return each_further_frame(seconds_for, 12, 24)

    def cpu(self) -> None:
        one = self.cpu_seconds(1)
        report("CPU, T16 sweep, 1 thread", f"{1e3 * one:.1f} ms a frame")
        both = self.cpu_seconds(1, True)
        report(
            "The same with the profile",
            f"{1e3 * both:.1f} ms a frame: {both / one - 1:+.0%}",
            "25%",
        )
        if shutil.which("dials.find_spots"):
            dials = self.dials_seconds()
            report(
                "dials.find_spots, T16 sweep, 1 core",
                f"{1e3 * dials:.0f} ms a frame: {dials / one:.1f} times ours",
                "20 times",
            )
        for threads in (2, 4, 8, 16):
            if threads <= len(os.sched_getaffinity(0)):
                seconds = self.cpu_seconds(threads)
                report(
                    f"CPU, T16 sweep, {threads} threads",
                    f"{1 / seconds:.0f} frames/s: {one / seconds:.2f} times one",
                )


def main() -> None:
    parts = [
        "gpu-stages",
        "gpu-pipeline",
        "gpu-hdf5",
        "gpu-cbf",
        "gpu-report",
        "gpu-serial",
        "gpu-hits",
        "gpu-index",
        "gpu-cell",
        "gpu-stream",
        "cpu-stages",
        "cpu-hdf5",
        "cpu-cbf",
        "cpu-rings",
        "cpu-report",
        "cpu-serial",
        "cpu-hits",
        "cpu-index",
    ]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("BRAGGART_TEST_DATA", ROOT.parent / "shared/data"),
    )
    parser.add_argument("--scratch", default="/dev/shm", help="for 6 GB of frames and tables")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        bench = Bench(arguments.build.resolve(), arguments.data.resolve(), Path(folder))
        has_gpu = json.loads(measure([bench.braggart, "info", "--json"], bench.folder).output)[
            "gpus"
        ]
        chosen = [part for part in arguments.only if has_gpu or part.startswith("cpu")]
        if "gpu-stages" in chosen:
            subprocess.run([*bench.stages, "--device", "cuda:0"], check=True)
            sizes = ["--frames", "P6", "T16", "--bits", "16", "--kernel-sizes", *"124567"]
            subprocess.run([*bench.stages, "--device", "cuda:0", *sizes], check=True)
        if "cpu-stages" in chosen:
            subprocess.run([*bench.stages, "--device", "cpu", "--frames", "P6", "T16"], check=True)
        if "gpu-pipeline" in chosen:
            options = ["--device", "cuda:0", "--pipeline", "--frames", "E16", "T16", "H16"]
            subprocess.run([*bench.stages, *options], check=True)
        for part, device, frames in [("gpu-serial", "cuda:0", 30000), ("cpu-serial", "cpu", 1000)]:
            if part in chosen:
                subprocess.run([*bench.stages, "--serial", "--device", device], check=True)
                copies = [ROOT / "bench/hit_copies.py", bench.braggart, device, frames, folder]
                subprocess.run([sys.executable, *map(str, copies)], check=True)
        tantalum = arguments.data.resolve() / "hits/lanl_tantalum.tpx3"
        for part, device, options in [
            ("gpu-hits", "cuda:0", ["--device", "cuda:0"]),
            ("cpu-hits", "cpu", ["--threads", "1"]),
        ]:
            if part in chosen:
                subprocess.run([*bench.stages, "--hits", *options], check=True)
                physics = [ROOT / "bench/hit_physics.py", bench.braggart, device, tantalum, folder]
                subprocess.run([sys.executable, *map(str, physics)], check=True)
        if "gpu-index" in chosen:
            subprocess.run([*bench.stages, "--index", "--device", "cuda:0"], check=True)
            if importlib.util.find_spec("ffbidx"):
                peer = [sys.executable, ROOT / "bench/index_peer.py", arguments.data]
                subprocess.run(peer, check=True)
        if "cpu-index" in chosen:
            subprocess.run([*bench.stages, "--index", "--threads", "1"], check=True)
        if "gpu-stream" in chosen:
            options = ["--stream", str(bench.braggart), "--device", "cuda:0"]
            subprocess.run([*bench.stages, *options], check=True)
        if any(part.endswith("hdf5") for part in chosen):
            eiger = EigerBench(bench, "T16", 24000)
            if "gpu-hdf5" in chosen:
                eiger.gpu({"dispersion_extended": "85%"})
                EigerBench(bench, "E16", 60000).gpu(
                    {"dispersion_extended": "25000", "adaptive": "18000"}
                )
            if "cpu-hdf5" in chosen:
                eiger.cpu()
        if any(part.endswith(("cbf", "rings", "report", "cell")) for part in chosen):
            stills = bench.write("P6", "still", DISTINCT_STILLS, 24000)
            if "gpu-cbf" in chosen:
                bench.gpu(stills)
            if "cpu-cbf" in chosen:
                bench.cpu(stills)
            if "cpu-rings" in chosen:
                bench.cpu_rings(stills)
            if "gpu-report" in chosen:
                bench.cost(stills, "cuda", 5, TO_CSV, TO_REPORT)
            if "gpu-cell" in chosen:
                bench.cost(stills, "cuda", 5, (), P6_CELL)
                bench.cost(stills, "cuda", 3, TO_CSV, P6_CELL)
            if "cpu-report" in chosen:
                bench.cost(stills, "cpu", 1, TO_CSV, TO_REPORT)


if __name__ == "__main__":
    main()

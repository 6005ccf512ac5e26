"""Shows which device decoded and encoded, and holds the two against each other."""

import json


def bench(warpline, *arguments, **options):
    return json.loads(warpline.resize(*arguments, "--bench-json", "-", **options).stdout)


def counts(device, on_device, on_cpu=0):
    return {"cpu": on_cpu, "gpu": on_device} if device == "cuda" else {"cpu": on_cpu + on_device, "gpu": 0}


def run_on_both(warpline, on_gpu, *arguments):
    """The CPU's report, having checked that the GPU gives the same report and files."""
    results = []
    for program in (warpline, on_gpu):
        report = program.report(*arguments, "-o", "out", code=None)
        files = {path.name: path.read_bytes() for path in (program.folder / "out").iterdir()}
        (program.folder / "out").rename(program.folder / program.device)
        results.append((report, files))
    (cpu_report, cpu_files), (gpu_report, gpu_files) = results
    assert [name for name in cpu_report if cpu_report[name] != gpu_report[name]] == []
    assert [name for name in cpu_files | gpu_files if cpu_files.get(name) != gpu_files.get(name)] == []
    return cpu_report


def check_damaged_on_both(warpline, on_gpu, inputs, contents, least_read, suffix):
    """`contents` has 12,000 files, of which every sixth is sound."""
    for number, content in enumerate(contents):
        (inputs / f"{number:05}-{'damaged' if number % 6 else 'good'}.{suffix}").write_bytes(content)
    report = run_on_both(warpline, on_gpu, inputs, "--scale", 0.5)
    damaged = [record["status"] for name, record in report.items() if "damaged" in name.rpartition("/")[2]]
    assert len(damaged) == 10000
    assert damaged.count("ok") > least_read
    assert damaged.count("failed") > 2000
    assert all(record["status"] == "ok" for name, record in report.items() if name.endswith(f"good.{suffix}"))


def with_damage(rng, good):
    """Yields 12,000 indices with their contents, all but every sixth cut short or with flipped bits."""
    for number in range(12000):
        index = rng.integers(len(good))
        content = bytearray(good[index])
        if number % 6 == 1:
            del content[rng.integers(len(content)) :]
        elif number % 6 > 1:
            for place in rng.integers(len(content), size=rng.choice([1, 1, 4])):
                content[place] ^= 1 << rng.integers(8)
        yield index, bytes(content)

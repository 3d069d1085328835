#!/usr/bin/env python3
"""Installs uclaont's peers, runs them beside it on the same models, and prints a table.

Each peer gets the model already translated to its own language, and only its process is timed.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
UCLAONT = sys.argv[1] if len(sys.argv) > 1 else str(ROOT / "target/release/uclaont")
HIGHS = ROOT / "target/peers/bin/highs"
DEBIAN = {"Konclude": "konclude", "z3": "z3", "spin": "spin", "gcc": "gcc", "time": "time"}
PATIENCE = 60
RUNS = 5

# A sum that must not be negative: a factor for each variable.
Row = dict[str, int]


@dataclass
class Contender:
    name: str
    command: Sequence[str]
    # A text in its output, and the verdict that it stands for. The first that occurs counts.
    verdicts: dict[str, str]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def install() -> None:
    if missing := [package for name, package in DEBIAN.items() if not shutil.which(name)]:
        output("apt-get", "install", "-y", *missing)
    if not HIGHS.exists():
        output(
            "micromamba", "create", "-y", "-p", str(HIGHS.parents[1]), "-c", "conda-forge", "highs"
        )
    if len(sys.argv) == 1:
        output("cargo", "build", "--release", "--manifest-path", str(ROOT / "Cargo.toml"))


def measure(contender: Contender, folder: Path) -> tuple[str, float, float]:
    """The verdict, the median seconds and the peak megabytes."""
    guarded = ["time", "-f", "\n%M", "timeout", "-s", "KILL", str(PATIENCE), *contender.command]
    start = time.perf_counter()
    first = subprocess.run(guarded, capture_output=True, text=True, cwd=folder, check=False)
    seconds = [time.perf_counter() - start]
    if seconds[0] < 10:
        seconds.clear()
        for _ in range(RUNS):
            start = time.perf_counter()
            subprocess.run(contender.command, capture_output=True, cwd=folder, check=False)
            seconds.append(time.perf_counter() - start)
    said = (verdict for text, verdict in contender.verdicts.items() if text in first.stdout)
    return next(said, "no answer"), median(seconds), int(first.stderr.split()[-1]) / 1e3


def race(title: str, contenders: Sequence[Contender], folder: Path) -> None:
    ours = 0.0
    for contender in contenders:
        verdict, seconds, megabytes = measure(contender, folder)
        ours = ours or seconds
        cells = f"{seconds * 1e3:,.0f} | {seconds / ours:,.1f} | {megabytes:,.0f}"
        print(f"| {title} | {contender.name} | {verdict} | {cells} |", flush=True)


def inequalities(model: Path) -> Iterator[Row]:
    """Lenzerini and Nobili's: the links of each association lie within its bounds."""
    shown = json.loads(output(UCLAONT, "show", str(model), "--output-format", "json"))
    for association in shown["associations"]:
        links = "r" + association["id"]
        for near, far in (association["ends"], association["ends"][::-1]):
            yield {links: 1, "c" + near["type"]: -far["lower"]}
            if far["upper"] != "*":
                yield {links: -1, "c" + near["type"]: far["upper"]}


def class_race(classes: int, faults: int, folder: Path) -> None:
    model, template = folder / "ring.uml", str(ROOT / "benchmarks/ring.template")
    output(UCLAONT, "generate", template, f"--size={classes}", f"--faults={faults}", f"-o={model}")
    (folder / "ring.ttl").write_text(output(UCLAONT, "export", str(model)))
    rows = list(inequalities(model))
    names = sorted({name for row in rows for name in row})
    rows += [{name: 1} for name in names]

    def least(row: Row) -> int:
        return int(len(row) == 1)

    def product(name: str, factor: int) -> str:
        return f"(* {name} {factor if factor >= 0 else f'(- {-factor})'})"

    smt = [f"(declare-const {name} Real)" for name in names]
    smt += [f"(assert (>= (+ 0 {' '.join(map(product, r, r.values()))}) {least(r)}))" for r in rows]
    (folder / "ring.smt2").write_text("\n".join(["(set-logic QF_LRA)", *smt, "(check-sat)"]))
    lp = [" ".join(f"{f:+} {name}" for name, f in r.items()) + f" >= {least(r)}" for r in rows]
    (folder / "ring.lp").write_text("\n".join(["min", f"0 {names[0]}", "st", *lp, "end", ""]))
    yes, no = "satisfiable", "unsatisfiable"
    konclude = ["Konclude", "classification", "-w", "2", "-i", "ring.ttl", "-o", "/dev/stdout"]
    contenders = [
        Contender("uclaont", [UCLAONT, "check", "ring.uml"], {no: no, yes: yes}),
        Contender("HiGHS", [str(HIGHS), "ring.lp"], {"Infeasible": no, "Optimal": yes}),
        Contender("z3", ["z3", "ring.smt2"], {"unsat": no, "sat": yes}),
        Contender("Konclude", konclude, {"<EquivalentClasses": no, "</Ontology>": yes}),
    ]
    race(f"Ring of {classes:,}{', one fault' * faults}", contenders, folder)


def stations(count: int, folder: Path) -> None:
    """Each station asks the next one now and then, and answers the one before."""
    labels = [
        ("Idle", "Asking", "work / send ask to ahead"),
        ("Asking", "Idle", "answer"),
        ("Idle", "Idle", "ask / send answer to behind"),
        ("Asking", "Asking", "ask / send answer to behind"),
    ]
    xmi = [
        '<uml:Model xmlns:uml="http://www.eclipse.org/uml2/5.0.0/UML" name="Stations">',
        '<packagedElement xmi:type="uml:Class" xmi:id="Station" name="Station">',
        *(f'<ownedPort xmi:id="{port}" name="{port}"/>' for port in ("ahead", "behind")),
        '<ownedBehavior xmi:type="uml:StateMachine"><region>',
        '<subvertex xmi:type="uml:Pseudostate" xmi:id="start"/>',
        *(f'<subvertex xmi:type="uml:State" xmi:id="{state}"/>' for state in ("Idle", "Asking")),
        '<transition source="start" target="Idle"/>',
        *(f'<transition source="{a}" target="{b}" name="{label}"/>' for a, b, label in labels),
        '</region></ownedBehavior></packagedElement><packagedElement xmi:type="uml:Class">',
    ]
    promela = ["mtype = { ask, answer };", f"chan queue[{count}] = [2] of {{ mtype }};"]
    for own in range(count):
        ahead, behind = (own + 1) % count, (own - 1) % count
        xmi.append(
            f'<ownedAttribute xmi:id="s{own}" type="Station"/><ownedConnector>'
            f'<end partWithPort="s{own}" role="ahead"/><end partWithPort="s{ahead}" role="behind"/>'
            "</ownedConnector>"
        )
        answers = f"d_step {{ queue[{own}]?ask; queue[{behind}]!answer }}"
        promela.append(
            f"active proctype station{own}() {{\n"
            f"Idle: if :: queue[{ahead}]!ask; goto Asking :: {answers}; goto Idle fi;\n"
            f"Asking: if :: queue[{own}]?answer; goto Idle :: {answers}; goto Asking fi }}"
        )
    (folder / "stations.uml").write_text("\n".join([*xmi, "</packagedElement></uml:Model>"]))
    (folder / "stations.pml").write_text("\n".join(promela))


def machine_race(count: int, folder: Path) -> None:
    stations(count, folder)
    subprocess.run(["spin", "-a", "stations.pml"], cwd=folder, check=True, capture_output=True)
    subprocess.run(["gcc", "-O2", "-DSAFETY", "-o", "pan", "pan.c"], cwd=folder, check=True)
    check, verdicts = [UCLAONT, "check", "stations.uml"], {": ok.": "ok", ": faulty.": "faulty"}
    contenders = [
        Contender("uclaont", check, verdicts),
        Contender("uclaont `--no-reduction`", [*check, "--no-reduction"], verdicts),
        Contender("SPIN's `pan`", ["./pan", "-m2000000"], {"errors: 0": "ok", "errors:": "faulty"}),
    ]
    race(f"{count} state machines", contenders, folder)


def main() -> None:
    install()
    print("| Model | Tool | Verdict | ms | × uclaont | MB |\n|" + " --- |" * 3 + " ---: |" * 3)
    with tempfile.TemporaryDirectory() as scratch:
        for faults in (0, 1):
            class_race(1000, faults, Path(scratch))
        machine_race(12, Path(scratch))


if __name__ == "__main__":
    main()

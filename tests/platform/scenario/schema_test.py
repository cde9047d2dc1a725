"""The JSON Schema and the scenario reader agree: schema_test.py GPUVP SOURCE_FOLDER"""

import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import jsonschema
    import yaml  # type: ignore[import]
except ImportError as error:
    print(f"Skipped: {error}")
    sys.exit(77)

GPUVP, SOURCE = sys.argv[1], Path(sys.argv[2])
SCHEMA = json.loads((SOURCE / "platform/scenario/scenario.schema.json").read_text())
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
UNKNOWN = "zzzzzzzzzzzzzzzzzzzzzzzz"
SCENARIOS = ["tenants: {a: {program: a.c}}", "jobs: {log: log.csv}"]

# For each part of the schema, an override that gives the reader an unknown key or name there.
KEYS = {
    "cpu": "cpu.?=1",
    "caches": "cpu.caches.?=1",
    "cache": "cpu.caches.l1.?=1",
    "link": "network.gpu_link.?=1",
    "gpu": "gpu.?=1",
    "nodes": "nodes=[{?: 1}]",
    "network": "network.?=1",
    "event": "events=[{?: 1}]",
    "device": "devices=[{?: 1}]",
    "tenant": "tenants.a.?=1",
    "jobs": "jobs.?=1",
    "job_trace": "jobs.traces=[{?: 1}]",
}
NAMES = {
    ("cpu", "scheduler"): "cpu.scheduler=?",
    ("gpu", "model"): "gpu.model=?",
    ("gpu", "sharing"): "gpu.sharing=?",
    ("network", "preset"): "network.preset=?",
    ("event", "action"): "events=[{at: 1s, node: 0, action: ?}]",
    ("tenant", "collectives"): "tenants.a.collectives=?",
    ("jobs", "queue"): "jobs.queue=?",
    ("jobs", "placement"): "jobs.placement=?",
    ("jobs", "processor"): "jobs.processor=?",
}
UNITS = {
    "time": "cpu.quantum=1?",
    "size": "tenants.a.gpu_memory_limit=1?",
    "rate": "cpu.clock=1?",
    "bandwidth": "network.bandwidth=1?",
    "share": "tenants.a.sm_share=1?",
}


def choices_offered(override: str) -> set[str]:
    """What gpuvp lists in its complaint, for both kinds of scenario together."""
    choices: set[str] = set()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "a.c").touch()
        Path(folder, "log.csv").write_text("id,submit,run_time,gpus\n1,0,1,1\n")
        for scenario in SCENARIOS:
            Path(folder, "s.yaml").write_text(scenario)
            command = [GPUVP, "run", "s.yaml", "--set", override.replace("?", UNKNOWN)]
            complaint = subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
            if listed := re.search(f'{UNKNOWN}". The choices are: ([^.\n]*)', complaint):
                choices.update(listed[1].split(", "))
    return choices


class Schema(unittest.TestCase):
    def test_is_a_schema(self) -> None:
        VALIDATOR.check_schema(SCHEMA)

    def test_has_the_keys_that_the_reader_takes(self) -> None:
        self.assertEqual(set(SCHEMA["properties"]), choices_offered("?=1"))
        for name, override in KEYS.items():
            with self.subTest(name):
                self.assertEqual(set(SCHEMA["definitions"][name]["properties"]), choices_offered(override))

    def test_has_the_names_that_the_reader_takes(self) -> None:
        for (name, key), override in NAMES.items():
            with self.subTest(f"{name}.{key}"):
                value = SCHEMA["definitions"][name]["properties"][key]
                self.assertEqual(set(value.get("enum") or value["examples"]), choices_offered(override))

    def test_has_the_units_that_the_reader_takes(self) -> None:
        for name, override in UNITS.items():
            with self.subTest(name):
                quantity = jsonschema.Draft7Validator(SCHEMA["definitions"][name])
                units = choices_offered(override)
                self.assertTrue(units)
                self.assertEqual([unit for unit in units if not quantity.is_valid(f"2.5 {unit}")], [])

    def test_accepts_every_scenario_of_the_project(self) -> None:
        files = [file for folder in ("apps", "reference", "tests") for file in (SOURCE / folder).rglob("*.yaml")]
        documents = {file: yaml.safe_load(file.read_text()) for file in files}
        scenarios = {file: keys for file, keys in documents.items() if {"tenants", "jobs"} & set(keys)}
        scenarios = {file: keys for file, keys in scenarios.items() if "format" not in keys}
        self.assertGreater(len(scenarios), 20)
        for file, scenario in scenarios.items():
            with self.subTest(file):
                VALIDATOR.validate(scenario)

    def test_refuses_slips(self) -> None:
        slips = ["duration: 3", "duration: 3 secs", "gpu: {sharring: mps}", "cpu: {scheduler: fast}", "jobs: {log: a}"]
        for slip in slips:
            with self.subTest(slip):
                self.assertFalse(VALIDATOR.is_valid(yaml.safe_load(f"{SCENARIOS[0]}\n{slip}")))


unittest.main(argv=sys.argv[:1])

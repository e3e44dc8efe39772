"""What a run tells its trace: its items, and how it ended."""
import json
import signal
import subprocess
import time
import unittest
from pathlib import Path

from harness import COMMAND, SCALE_BATCH, CommandTest


def events_of(category):
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    return [event for event in events if event.get("cat") == category]


class Traces(CommandTest):
    def test_items_have_their_names_files_and_failures(self):
        self.make_inputs("ab")
        Path("in/torn.npy").write_text("torn")
        self.write_job(SCALE_BATCH)
        self.run_job("--trace", "trace.json", status=1)
        names = {event["args"]["item"]: event["name"]
                 for event in events_of("item") if event["ph"] == "B"}
        failed = [names[event["args"]["item"]]
                  for event in events_of("item") if "failure" in event["args"]]
        self.assertEqual(failed, ["in/torn.npy"])
        self.assertEqual({event["name"]: names[event["args"]["item"]]
                          for event in events_of("file")},
                         {"load in/a.npy": "in/a.npy", "save out/a.npy": "in/a.npy",
                          "load in/b.npy": "in/b.npy", "save out/b.npy": "in/b.npy"})

        self.run_job("--trace", "trace.json", "--resume", status=1)
        self.assertEqual([event.get("name") for event in events_of("item")], ["in/torn.npy", None])

    def test_an_unmet_until_is_the_outcome(self):
        self.write_job("""
            data: {a: {type: f32, size: [1], fill: 1}}
            tasks: [{repeat: 2, until: {data: a, at_most: 0}, tasks: []}]
        """, kernels=False)
        self.run_job("--trace", "trace.json", status=1)
        self.assertIn("`until` was not met", events_of("outcome")[0]["args"]["failure"])

    def test_a_signal_is_the_outcome(self):
        self.write_job("""
            data: {a: {type: f32, size: [1], fill: 1}}
            tasks: [{repeat: 1000000000, until: {data: a, at_most: 0}, tasks: []}]
        """, kernels=False)
        trace = Path("trace.json")
        with subprocess.Popen([COMMAND, "run", "job.yaml", "--trace", trace],
                              stderr=subprocess.DEVNULL) as process:
            while process.poll() is None and not (trace.exists() and '"X"' in trace.read_text()):
                time.sleep(0.02)
            process.send_signal(signal.SIGTERM)
        self.assertEqual(process.returncode, 130)
        self.assertTrue(events_of("outcome")[-1]["args"]["interrupted"])


unittest.main()

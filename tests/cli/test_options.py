"""The command line, and the commands other than run."""
import json
import os
import re
import unittest
from pathlib import Path

from harness import ROOT, SCALE_BATCH, TWO_DEVICES, CommandTest, listed, total


class Options(CommandTest):
    def test_help_manual_and_docs_name_the_same_options(self):
        def options(text):
            return set(re.findall(r"--[a-z-]+", text.replace("\\-", "-"))) - {"--bind-to"}
        known = options(self.clweave("--help").stdout)
        self.assertIn("--resume", known)
        self.assertEqual(options((ROOT / "cli/clweave.1").read_text()), known)
        self.assertLessEqual(known, options((ROOT / "docs/command.md").read_text()))
        self.assertRegex(self.clweave("--version").stdout, r"^clweave \d+\.\d+\.\d+\n$")

    def test_a_wrong_command_line_is_explained(self):
        for line, words in [
            ("", "give a command"),
            ("rnu job.yaml", 'did you mean "run"'),
            ("run", "needs a JOB"),
            ("run job.yaml --resmue", 'did you mean "--resume"'),
            ("run job.yaml --dot a", "not an option of this command"),
            ("run job.yaml --stats", "needs its FILE"),
            ("run job.yaml --stats --check", "needs its FILE"),
            ("run job.yaml --check=1", "takes no value"),
            ("run job.yaml --shard 3/3", "0 to N-1"),
            ("run job.yaml --checkpoint 0", "SECONDS"),
            ("run job.yaml --set a=1 b=2", "its own --set"),
            ("run job.yaml --set a", "NAME=VALUE"),
            ("run job.yaml --memory-limit 1X", "K, M or G"),
            ("plan job.yaml --simulate 0", "1 to 64"),
            ("run absent.yaml", "cannot read absent.yaml"),
            ("report absent.json", "absent.json"),
            ("devices --devices 99", "99"),
            ("devices --devices fast", "fast"),
        ]:
            with self.subTest(line):
                self.clweave(*line.split(), status=2, says=words)

    def test_devices_follow_the_options_and_the_variables(self):
        arguments = ("devices", "--json", "--memory-limit=3M")
        environment = {**os.environ, "CLWEAVE_DEVICES": "cpu/2", "CLWEAVE_TRACE": "trace.json"}
        devices = json.loads(self.clweave(*arguments, env=environment).stdout)
        self.assertEqual([(each["kind"], each["budget_bytes"]) for each in devices],
                         [("cpu", 3 << 20)] * 2)
        self.assertLessEqual({"index", "name", "platform", "memory_bytes"}, set(devices[0]))
        self.assertIn(devices[0]["platform"], self.clweave("devices").stdout)
        self.assertEqual(listed("."), [])

    def test_with_no_driver_the_message_says_what_to_install(self):
        environment = {**os.environ, "OCL_ICD_VENDORS": os.getcwd(), "OCL_ICD_FILENAMES": ""}
        self.clweave("devices", env=environment, status=1, says="pocl")

    def test_plan_describes_draws_and_predicts_but_saves_nothing(self):
        self.make_inputs("abcdef")
        self.write_job(SCALE_BATCH)
        text = self.clweave("plan", "job.yaml", "--dot", "plan.dot", "--simulate", 2).stdout
        for words in ["6 items", "a: f32 [8]", "scale over [8], can be split", "prediction for 2"]:
            self.assertIn(words, text)
        self.assertRegex(Path("plan.dot").read_text(), r'(?s)^digraph.*label="scale')
        plan = json.loads(
            self.clweave("plan", "job.yaml", "--json", "--simulate", 2, *TWO_DEVICES).stdout)
        self.assertEqual(len(plan["prediction"]["devices"]), 4)
        self.assertEqual([total(plan["prediction"], key) for key in ("launches", "bytes_in")],
                         [6, 6 * 32])
        self.assertEqual(listed("."), ["in", "job.yaml", "plan.dot"])

    def test_a_trace_agrees_with_the_statistics_and_opens_in_report(self):
        self.make_inputs("abc")
        self.write_job(SCALE_BATCH)
        stats = self.run_job("--trace", "new/trace.json", *TWO_DEVICES)
        events = json.loads(Path("new/trace.json").read_text())["traceEvents"]

        def spans(category):
            return [each for each in events if each["ph"] == "X" and each["cat"] == category]
        self.assertEqual([each["name"] for each in spans("kernel")], ["scale"] * 3)
        self.assertEqual(sum(each["args"]["bytes"] for each in spans("transfer")), 6 * 32)
        self.assertEqual([total(stats, key) for key in ("launches", "bytes_in", "bytes_out")],
                         [3, 3 * 32, 3 * 32])
        self.assertEqual(sorted(each["name"] for each in spans("file")),
                         [f"{verb}/{name}.npy" for verb in ("load in", "save out")
                          for name in "abc"])

        done = self.clweave("report", "new/trace.json", "--json", "-o", "page.html")
        report = json.loads(done.stdout)
        self.assertTrue(0 < report["critical_path_seconds"] <= report["seconds"])
        self.assertIn("</html>", Path("page.html").read_text())
        self.clweave("report", "new/trace.json", "-o", "new/../new/trace.json", status=2,
                     says="overwrite the trace")
        self.clweave("report", "stats.json", status=2, says="stats.json")

    def test_an_option_never_overwrites_an_input(self):
        self.make_inputs("a")
        self.write_job(SCALE_BATCH)
        for option, path in [("--stats", "job.yaml"), ("--trace", "in/a.npy")]:
            before = Path(path).read_bytes()
            self.clweave("run", "job.yaml", option, path, status=2, says="would be overwritten")
            self.assertEqual(Path(path).read_bytes(), before)


unittest.main()

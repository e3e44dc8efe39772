"""Loads many files in one run of the command, and compares what it makes of them."""
import json
import os
from pathlib import Path

from harness import CommandTest


class ConversionTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.data = {}
        self.expected = {}

    def expect(self, name, contents, expected, **keys):
        """The file, loaded with these keys, must be saved as this array."""
        Path(name).write_bytes(contents)
        output = f"out/{len(self.data)}-{name}.npy"
        self.data[output] = {"load": name, "save": output, **keys}
        self.expected[output] = expected

    def convert(self, **options):
        Path("job.json").write_text(json.dumps({"clweave": 1, "data": self.data}, indent="\t"))
        self.run_job(job="job.json", **options)
        for output, expected in self.expected.items():
            with self.subTest(output):
                self.assert_saved(output, expected)

    def assert_refused(self, files, keys=""):
        """`files` maps each name to its contents, or None if it is there already, and its cause."""
        os.makedirs("in", exist_ok=True)
        for name, (contents, _) in files.items():
            if contents is not None:
                Path("in", name).write_bytes(contents)
        self.write_job(f"for_each: in/*\ndata: {{a: {{load: $(item), {keys}}}}}\ntasks: []",
                       kernels=False)
        messages = {each["name"]: each["message"] for each in self.run_job(status=1)["failures"]}
        for name, (_, cause) in files.items():
            with self.subTest(name):
                self.assertIn(cause, messages[f"in/{name}"])

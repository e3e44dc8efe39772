"""Each mistake in a job is exit status 2 with its line, before anything is launched."""
import re
import unittest
from pathlib import Path

import numpy as np

from harness import KERNELS, CommandTest, total

DATA = """data:
  a: {type: f32, size: [8], fill: 0}
  b: {like: a}
  n: {type: i32, size: [8], fill: 0}
  rgb: {type: f32, size: [8], channels: 3, fill: 0}
  table: {like: a, fill: 1, shared: true}
"""


def scale(arguments="a, b, 1", keys="range: a"):
    return f"{{kernel: scale, {keys}, args: [{arguments}]}}"


class Mistakes(CommandTest):
    def refuses(self, body, line, words, kernels=False):
        with self.subTest(body[-200:]):
            self.write_job(body, kernels=kernels)
            done = self.clweave("plan", "job.yaml", status=2, says=words)
            self.assertRegex(done.stderr, f"^job.yaml:{line}: ")

    def test_in_the_yaml(self):
        for body, line, words in [
            ("tsaks: []", 2, 'did you mean "tasks"'),
            ("tasks: []\ntasks: []", 3, "also on line 2"),
            ("data:\n\ta: {}", 3, "not tabs"),
            ("for_each: *.png", 2, "in quotes"),
            ("tasks: [\ndata: {}", 4, "invalid YAML"),
            ("params:\u00a0{a: 1}", 2, "no-break spaces"),
            ("tasks: []\n```", 3, "Markdown"),
            ("tasks: &a [*a]", 2, "anchor"),
            ("tasks: []\n---\ntasks: []", 3, "second document"),
            ("tasks: !!set {}", 2, "tag"),
            ("params: {}", 1, "no `tasks`"),
            ("tasks:\n- kernel: a\n  rnage: a", 4, 'did you mean "range"'),
            ("tasks:\n- {kernal: a, range: a}", 3, 'did you mean "kernel"'),
            ("tasks:\n- {kernel: a}", 3, "needs the key `range`"),
            ("tasks:\n- {copy: a, to: b, fill: a}", 3, "belongs to a fill"),
            ("tasks:\n- {kernel: a, range: a, args: [{write: a, halo: 1}]}", 3, "to a read"),
            ("tasks:\n- repeat: 0\n  tasks: []\n  until: {data: a, atmost: 1}", 5, '"at_most"'),
            ("tasks: {kernel: a}", 2, "must be a list"),
            ("tasks: []\nparams: {a-b: 1}", 3, "cannot be used"),
            ("tasks: []\nparams:\n  input:", 4, "--set input=VALUE"),
            ("tasks: []\nparams: {n: 1}\nfor_each: {n: [1]}", 4, "two things"),
            ("tasks: []\nfor_each: {n: 3..3}", 3, "no item"),
            ("tasks: []\nfor_each: {n: 0.1..0.5}", 3, "not an interval"),
            ("tasks: []\nfor_each: {r: [{a: 1}, {b: 2}]}", 3, 'lacks "a"'),
            ("tasks: []\nfor_each: {r: [{a: 1}], a: [1]}", 3, "two things"),
            ("tasks: []\nfor_each: {r: {file: a}}", 3, 'did you mean "files"'),
            ("tasks: []\nfor_each: {r: {table: none.csv}}", 3, "cannot read none.csv"),
            ("tasks: []\nfor_each: none/*.png", 3, "no file matches none/*.png"),
        ]:
            self.refuses(body, line, words)
        for text, words in [("", "empty"), ("clweave: 2\nnew: 1", "version"), ("[1]", "not a job"),
                            ("tasks: []", "`clweave`")]:
            Path("job.yaml").write_text(text)
            self.clweave("run", "job.yaml", status=2, says=["job.yaml:1: ", words])
        self.write_job("params: {steps: 1}\ntasks: []")
        self.clweave("run", "job.yaml", "--set", "stpes=2", status=2, says='did you mean "steps"')

    def test_a_hint_is_given_only_for_a_word_that_is_near(self):
        for body, words in [
            ("tasks: [{kernel: a, range: a, save: b}]", "belongs to a save"),
            ("tasks: [{kernel: a, range: a, same: b}]", 'did you mean "name"'),
            ("tasks: [{kernel: a, range: a, size: b}]", "its keys are kernel, args, range,"),
            ("tasks: [{run: a}]", "one of the keys kernel, copy,"),
            ("tasks: []\nparams: {steps: 1, n: $(width)}", 'no parameter or index "width"\n'),
            ("tasks: [{fill: mask, value: 0}]\ndata: {task1: {type: u8, size: 1}}", '"mask"\n'),
        ]:
            self.write_job(body, kernels=False)
            self.clweave("plan", "job.yaml", status=2, says=words)

    def test_in_expressions(self):
        for text, words in [
            ("$(1/0)", "division by zero"), ("$(stpes)", 'did you mean "steps"'),
            ("$(0x7fffffffffffffff+1)", "overflows"), ("$(word+1)", "not a number"),
            ("$(2 3)", "expected an operator"), ("$(min(1, 2))", "min(a; b)"), ("$(1", "closing"),
            ("$steps", "lone $"), ("$(sin(4))", "no function"), ("$(sqrt(-1))", "negative"),
            ("$(pow(2; 63))", "overflows"), ("$(pow(-1.0; 0.5))", "no real number"),
            ("$(round(1e19))", "overflows"), ("$(steps:3)", ":03"),
            ("$(0.5:03)", "only an integer"),
        ]:
            self.refuses(f"tasks: []\nparams:\n  steps: 1\n  word: a\n  n: {text}", 6, words)

    def test_past_the_limits(self):
        bomb = "".join(f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 10)}]\n" for i in range(20))
        doubling = "".join(f", p{i + 1}: $(p{i})$(p{i})" for i in range(60))
        for body, line in [
            ("a0: &a0 x\n" + bomb, 9),
            ("tasks: " + "[" * 100000, 2),
            (f"tasks: []\nparams: {{n: $({'(' * 1000}1{')' * 1000})}}", 3),
            (f"tasks: []\nparams: {{p0: x{doubling}}}", 3),
            ("tasks: []\nfor_each: {a: 0..100000, b: 0..9000000000000000000}", 3),
            ("tasks: []\ndata: {a: {type: f64, size: [4294967296, 4294967296]}}", 3),
            ("tasks: [{repeat: 1e15, tasks: []}]", 2),
        ]:
            self.refuses(body, line, "limit")
        Path("job.yaml").write_text("#" * (17 << 20))
        self.clweave("run", "job.yaml", status=2, says="the limit is 16.0 MiB")

    def test_in_data(self):
        np.save("rgb.npy", np.zeros((2, 5, 3), "u1"))
        for keys, words in [
            ("type: float, size: [1]", "f16, f32 or f64"),
            ("type: u8", "needs `size`"),
            ("type: u8, size: [-1]", "whole number"),
            ("type: u8, size: [1], fill: 256", "out of range for u8"),
            ("type: f32, size: [1], fill: 1e39", "out of range for f32"),
            ("type: u8, size: [$(a.x)]", "depends on itself"),
            ("like: a", "earlier data"),
            ("type: u8, size: [1], save: a.npy", "save a"),
            ("type: f32, size: [1, 1], fill: 0, save: a.png", "only u8 or u16"),
            ("type: u8, size: [1], fill: 0, save: a.npy, format: raw", "applies to no file"),
            ("load: rgb.npy, fill: 0", "not both"),
            ("load: absent.npy", "cannot load absent.npy"),
            ("load: rgb.npy, type: f32", "holds u8"),
            ("load: rgb.npy, size: [5, 2]", "give `channels`"),
            ("load: rgb.npy, channels: 4", "last axis"),
            ("load: a.raw", "give `type`"),
            ("load: rgb.npy, reshape: [31]", "it has 30 elements"),
            ("load: rgb.npy, offset: 128", "for raw files"),
            ("load: rgb.npy, save: a.h5", "an HDF5 file, which is not saved as data"),
            ("load: rgb.npy, save: a.jpg", "two dimensions"),
            ("load: rgb.npy, save: a.tif, compression: zip", "none, deflate or lzw"),
            ("load: rgb.npy, shared: true, save: a.npy", "read-only"),
            ("load: rgb.npy, save: job.yaml, format: raw", "the job file"),
        ]:
            self.refuses(f"tasks: []\ndata:\n  a: {{{keys}}}", 4, words)

    def test_in_tasks(self):
        for task, words in [
            ("{kernel: scael, range: a}", 'did you mean "scale"'),
            (scale("a, b"), "takes 3 arguments (in, out, factor)"),
            (scale("a, bb, 1"), 'task "scale", argument 2 (out): there is no data "bb"'),
            (scale("a, b, a"), "takes a value"),
            (scale("1, b, 1"), "takes data"),
            (scale("n, b, 1"), "holds i32"),
            (scale(keys="range: a, local: [5]"), ': task "scale": the work-group size 5'),
            (scale("a, b, {f64: 1}"), "one f64"),
            (scale("b, a, 1"), '"b"'),
            (scale("a, table, 1"), "shared"),
            (scale("{read: a, at: [x, y]}, b, 1"), "one entry for each axis"),
            (scale("{read: a, at: [x*x]}, b, 1"), "4*y+1"),
            (scale("{read: a, at: [4..9]}, b, 1"), "outside"),
            (scale("{read: a, at: [group.x]}, b, 1"), "needs `local`"),
            (scale(keys="range: a, local: [3]"), "does not divide"),
            (scale("a, {write: b}, 1", keys="range: a, split: 2"), "cannot be split"),
            (scale(keys="range: a, split: true"), "auto, off or a number"),
            (scale(keys="range: a, device: 64"), "position"),
            ("{kernel: add, range: n, args: [n, 0.5]}", "not an integer"),
            ("{kernel: by_struct, range: n, args: [n, [1, 2]]}", "struct"),
            ("{kernel: triples, range: rgb, args: [rgb]}", "strides by four"),
            ("{repeat: 1, tasks: [{repeat: 50000, tasks: [{fill: b, at: [0], value: 1}]}, "
             "{copy: b, to: a}]}", "undefined"),
            ("{swap: [a, n]}", "one shape"),
        ]:
            self.refuses(f"{DATA}tasks:\n- {task}", 9, words, kernels=True)

    def test_a_mistake_in_a_late_pass_comes_before_the_first_launch(self):
        self.write_job("""
            data: {n: {type: i32, size: [8], fill: 0}}
            tasks:
              - repeat: 4000
                index: t
                tasks:
                  - {kernel: add, range: [1], args: [{update: n, at: [0..$(1+t/400)]}, 1]}
        """)
        stats = self.run_job(status=2, says=["job.yaml:7:", "t = 3200"])
        self.assertEqual(total(stats, "launches"), 0)

    def test_a_build_error_names_the_line_of_an_inline_source(self):
        self.write_job("""
            tasks: []
            programs:
              - source: |
                  kernel void a(void)
                  { nonsense; }
        """, kernels=False)
        done = self.clweave("run", "job.yaml", status=2, says="nonsense")
        self.assertTrue(re.search(r"job\.yaml:6:\d+", done.stderr), done.stderr)
        self.refuses(f"tasks: []\nprograms: [{KERNELS.name}]", 3, KERNELS.name)


unittest.main()

"""Tables and data across items, however the batch is cut, ordered, changed and resumed."""
import math
import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

from harness import COMMAND, TWO_DEVICES, CommandTest, listed, read_table

RANDOM = np.random.default_rng(3)
WAYS = ["sum", "min", "max", "mean", "stack"]

BATCH = """
    for_each: in/*.npy
    data:
      a: {load: $(item)}
      twice: {like: a, save: out/$(stem).npy}
      sum: {load: $(item), across_items: sum, save: results/sum.npy}
      stack: {load: $(item), across_items: stack, save: results/stack.npy}
    tasks: [{kernel: scale, range: a, args: [a, {write: twice}, 2]}]
    table:
      save: results/table.csv
      columns: {file: $(stem), size: $(a.x), last: {data: twice, at: [7]}}
"""


def exact_sum(arrays):
    return np.apply_along_axis(math.fsum, 0, np.array(arrays, "f8"))


class Results(CommandTest):
    def combine(self, arrays, *arguments, ways=WAYS, extension="npy", keys="", **options):
        os.makedirs("in", exist_ok=True)
        for i, each in enumerate(arrays):
            np.save(f"in/{i:03}.npy", each)
        self.write_job("for_each: in/*.npy\ndata:\n" + "".join(
            f"  {way}: {{load: $(item), across_items: {way}, save: {way}.{extension}, {keys}}}\n"
            for way in ways), kernels=False)
        return self.run_job(*arguments, **options)

    def assert_results(self, inputs):
        arrays = [inputs[name] for name in sorted(inputs)]
        self.assertEqual(read_table("results/table.csv"), [["file", "size", "last"]] + [
            [name, "8", str(float(2 * inputs[name][7]))] for name in sorted(inputs)])
        self.assert_saved("results/sum.npy", np.sum(arrays, 0))
        self.assert_saved("results/stack.npy", np.array(arrays))
        self.assertEqual(listed("results"), ["stack.npy", "sum.npy", "table.csv"])

    def test_integers_combine_as_in_numpy(self):
        for code, shape, keys in [("u1", (70, 90), ""), ("i2", (2, 3, 4), ""), ("u4", (5,), ""),
                                  ("i4", (2, 3, 4, 2), "channels: 2"), ("i8", (3,), ""),
                                  ("u8", (3,), "")]:
            with self.subTest(code):
                limits = np.iinfo(code)
                arrays = RANDOM.integers(limits.min, limits.max, (4, *shape), code, True)
                arrays >>= np.array(2 * (limits.bits == 64), code)
                self.combine(arrays, keys=keys)
                self.assert_saved("sum.npy", arrays.sum(0))
                self.assert_saved("min.npy", arrays.min(0))
                self.assert_saved("max.npy", arrays.max(0))
                self.assert_saved("mean.npy", (arrays.astype(object).sum(0) / 4).astype("f8"))
                self.assert_saved("stack.npy", arrays)

    def test_floats_are_summed_exactly_in_any_order(self):
        for code, spread in [("f8", 12), ("f4", 25), ("f2", 5)]:
            arrays = np.ldexp(RANDOM.normal(size=(70, 50)),
                              RANDOM.integers(-spread, spread, (70, 50)))
            arrays[:3, 0] = [2.0 ** spread, 2.0 ** -spread, -2.0 ** spread]
            arrays[:, 1] *= np.finfo(code).smallest_subnormal
            arrays[1, 2:6] = [np.nan, np.inf, -np.inf, np.inf]
            arrays[2, 5] = -np.inf
            arrays = arrays.astype(code)
            expected = exact_sum(np.nan_to_num(arrays, posinf=0, neginf=0))
            expected[2:6] = [np.nan, np.inf, -np.inf, np.nan]
            for order in (arrays, arrays[::-1]):
                self.combine(order)
                self.assert_saved("sum.npy", expected.astype(code))
                self.assert_saved("min.npy", arrays.min(0))
                self.assert_saved("max.npy", arrays.max(0))
                np.testing.assert_allclose(np.load("mean.npy"), (expected / 70).astype(code), 1e-15,
                                           np.finfo(code).smallest_subnormal)

    def test_terms_of_any_size_give_the_same_bits_in_any_order(self):
        arrays = RANDOM.normal(size=(70, 200)) * 10.0 ** RANDOM.integers(-300, 300, (70, 200))
        arrays[:, 0] = 1.7e308
        self.combine(arrays, ways=["mean"])
        first = np.load("mean.npy")
        np.testing.assert_allclose(first, exact_sum(arrays / 128) / 70 * 128, 1e-15)
        self.combine(RANDOM.permutation(arrays), "--shard", "1/2", ways=["mean"])
        self.run_job("--shard", "0/2", "--window", 1)
        self.assert_saved("mean.npy", first)

    def test_formats_without_wide_types_keep_the_type_of_the_data(self):
        arrays = RANDOM.integers(100, 256, (3, 6, 5), "u1")
        self.combine(arrays, ways=["mean"], extension="png")
        np.testing.assert_array_equal(Image.open("mean.png"), arrays.mean(0).round())
        self.combine(arrays, ways=["sum"], extension="png", status=1, says="out of range for u8")
        self.combine(arrays, ways=["stack"], extension="tif")
        np.testing.assert_array_equal(tifffile.imread("stack.tif"), arrays)
        for extension in ("png", "tif"):
            self.combine(arrays[:, 0], ways=["stack"], extension=extension)
            np.testing.assert_array_equal(Image.open(f"stack.{extension}"), arrays[:, 0])
        self.combine(np.full((3, 1), -2**62), ways=["sum"], status=1, says="out of range for i64")

    def test_each_item_counts_once_through_changes_and_resumes(self):
        inputs = self.make_inputs("abcdef")
        self.write_job(BATCH)
        self.assert_items(self.run_job(*TWO_DEVICES), done=6)
        self.assert_items(self.run_job(), done=6)
        self.assert_results(inputs)
        os.remove("results/sum.npy")
        self.assert_items(self.run_job("--resume"), skipped=6)
        self.assert_results(inputs)

        inputs["b"] = inputs["b"] * 100
        np.save("in/b.npy", inputs["b"])
        os.utime("in/b.npy", (1, 1))
        os.remove("in/c.npy")
        del inputs["c"]
        os.remove("out/d.npy")
        inputs.update(self.make_inputs("0"))
        self.assert_items(self.run_job("--resume"), done=3, skipped=3)
        self.assert_results(inputs)

    def test_shards_complete_the_results_together(self):
        inputs = self.make_inputs([f"{i:03}" for i in range(150)])
        self.write_job(BATCH)
        self.run_job("--shard", "2/4", says=["sum.npy is not saved", "113 rows"])
        self.assertEqual(listed("results"), ["table.csv"])
        self.assertEqual(read_table("results/table.csv")[2:4],
                         [["001", "8", "", "not run"], ["002", "8", "18.0", ""]])
        shards = [subprocess.Popen([COMMAND, "run", "job.yaml", "--resume", "--shard", shard],
                                   stderr=subprocess.DEVNULL)
                  for shard in ("0/2", "1/4", "3/4")]
        self.assertEqual([shard.wait(120) for shard in shards], [0, 0, 0])
        self.assert_results(inputs)

        # Items are kept in groups of three, and a change runs its group again.
        os.utime("in/077.npy", (1, 1))
        self.assertIn(self.run_job("--resume")["items"]["done"], [1, 2, 3])
        self.assert_results(inputs)

    def test_a_failed_item_shows_in_the_table_and_withholds_the_totals(self):
        inputs = self.make_inputs("abcd")
        self.write_job(BATCH)
        self.run_job()
        whole = np.load("results/sum.npy")
        Path("in/b.npy").write_text("torn")
        np.save("in/c.npy", np.zeros(9, "f4"))
        stats = self.run_job("--resume", status=1, says="needs all 4 items: 2 failed")
        self.assertEqual([(each["position"], each["name"]) for each in stats["failures"]],
                         [(1, "in/b.npy"), (2, "in/c.npy")])
        table = read_table("results/table.csv")
        self.assertEqual([row[:3] for row in table],
                         [["file", "size", "last"], ["a", "8", "14.0"], ["b", "", ""],
                          ["c", "9", ""], ["d", "8", "20.0"]])
        self.assertEqual([row[3] for row in table],
                         ["failure", "", *(each["message"] for each in stats["failures"]), ""])
        self.assertIn("one shape", table[3][3])
        self.assertEqual(listed("results"), ["stack.npy.stale", "sum.npy.stale", "table.csv"])
        self.assert_saved("results/sum.npy.stale", whole)
        self.make_inputs("abc")
        self.assert_items(self.run_job("--resume"), done=3, skipped=1)
        self.assert_results(inputs)

    def test_damaged_records_cost_reruns_and_never_a_wrong_result(self):
        inputs = self.make_inputs("abcd")
        self.write_job(BATCH)
        self.run_job()
        [journal] = Path("results").glob(".clweave/*/*.journal")
        os.truncate(journal, journal.stat().st_size - 1)
        draft = journal.with_name(".clweave-0.part")
        draft.touch()
        self.assert_items(self.run_job("--resume"), done=1, skipped=3)
        self.assertFalse(draft.exists())
        self.assert_results(inputs)
        partial = next(Path("results").glob(".clweave/*/*.partial"))
        contents = bytearray(partial.read_bytes())
        contents[-40] ^= 1
        partial.write_bytes(contents)
        self.run_job("--resume", status=1, says="is damaged")
        self.assertNotIn("sum.npy", listed("results"))
        self.assert_items(self.run_job("--resume"), done=1, skipped=3)
        self.assert_results(inputs)

    def test_equal_items_each_count_and_the_records_stay_few(self):
        self.write_job("""
            params: {count: 1}
            for_each: {n: 0..$(count), again: [1, 1]}
            data:
              wide: {type: f32, size: [400000], fill: $(n), across_items: sum, save: out/sum.npy}
        """, kernels=False)
        for count in range(1, 13):
            self.assert_items(self.run_job("--resume", "--set", f"count={count}"),
                              done=2, skipped=2 * count - 2)
            self.assertEqual(set(np.load("out/sum.npy")), {count * (count - 1)})
            self.assertLessEqual(len(list(Path("out").glob(".clweave/*/*.partial"))), 10)
            self.assertLessEqual(len(list(Path("out").glob(".clweave/*/*.journal"))), 8)

    def test_numbers_read_back_exactly_and_text_is_no_formula(self):
        numbers = [np.array([value], code) for code, value in [
            ("f4", 0.1), ("f8", 1 / 3), ("f8", -5e-324), ("f2", 0.3), ("f4", -np.inf),
            ("f4", np.nan), ("i8", -2**63), ("u8", 2**64 - 1), ("i1", -3), ("f4", 3e38),
            ("f8", -0.0)]]
        names = ["=1+1", "+a", "-b", "@c", "\t=d", " =e", 'f, "g"', "h\ni", "-1.5", "j;k", "é"]
        os.mkdir("in")
        for name, value in zip(names, numbers):
            np.save(f"in/{name}.npy", value)
        for path, separator in [("t.csv", ","), ("t.tsv", "\t")]:
            self.write_job(f"""
                for_each: in/*.npy
                data: {{a: {{load: $(item)}}}}
                table: {{save: {path}, columns: {{"=name": $(stem), value: {{data: a}}}}}}
            """, kernels=False)
            self.run_job()
            rows = dict(read_table(path, delimiter=separator))
            self.assertEqual(rows["'=name"], "value")
            for i, (name, value) in enumerate(zip(names, numbers)):
                text = rows["'" + name if i < 6 else name]
                self.assertEqual(repr(type(value.item())(text)), repr(value.item()))

    def test_mistakes_in_results_stop_the_batch_before_it_runs(self):
        self.make_inputs("ab")
        for old, new, words in [
            ("results/sum.npy", "results/$(stem).npy", "once for all items"),
            ("results/table.csv", "$(stem).csv", "once for all items"),
            ("results/table.csv", "table.xlsx", ".csv or .tsv"),
            ("results/stack.npy", "results/sum.npy", "the same path"),
            ("results/stack.npy", "in/a.npy", "an input of the batch"),
            ("results/stack.npy", "stack.png", "only u8 or u16"),
            (", save: results/sum.npy", "", "needs `save`"),
            ("across_items: sum", "across_items: median", "sum, min, max, mean or stack"),
            ("at: [7]", "at: [8]", "outside"), ("$(a.x)", "$(nothing)", '"nothing"'),
            ("tasks: [{", "tasks: [] #", "twice"),
        ]:
            with self.subTest(new):
                self.write_job(BATCH.replace(old, new))
                self.assert_items(self.run_job(status=2, says=words))
        self.assertEqual(listed("."), ["in", "job.yaml", "stats.json"])


unittest.main()

"""What a batch ranges over: trees of files, several keys, and the rows of CSV files."""
import os
import unittest
from pathlib import Path

import numpy as np

from harness import CommandTest, read_table

ROWS = """
    for_each: {row: {table: sets.csv}}
    data: {a: {type: f64, size: [1], channels: 2, fill: [$(sigma), $(time_step)]}}
    table:
      save: out.csv
      columns: {n: $(row), label: $(label), s: {data: a, channel: 0}, t: {data: a, channel: 1}}
"""
CLEAN = 'label,sigma,time step\nfirst,0.5,1\n"é, ""b""; c",1.25,20\nlast,-3,300\n'
SEMICOLONS = 'label;sigma;time step\nfirst;0,5;1\n"é, ""b""; c";1,25;20\nlast;-3;300\n'


class Items(CommandTest):
    def listing(self, for_each, columns, *arguments, **options):
        self.write_job(f"params: {{input: raw}}\nfor_each: {for_each}\n"
                       f"table: {{save: out.csv, columns: {columns}}}", kernels=False)
        self.run_job(*arguments, **options)
        return read_table("out.csv")[1:]

    def test_two_stars_are_any_number_of_folders(self):
        names = ["a", "x/b", "x/y/z/c.d", "x [1]/e", "~/f"]
        for name in [*names, ".hidden/g", "../elsewhere/h"]:
            Path(f"raw/{name}.tif").parent.mkdir(parents=True, exist_ok=True)
            Path(f"raw/{name}.tif").touch()
        Path("raw/x/notes.txt").touch()
        os.mkdir("raw/folder.tif")
        os.symlink("../elsewhere", "raw/link")
        os.symlink("..", "raw/x/back")
        names = sorted([*names, "link/h"])
        for pattern, expected in [
            ("raw/**/*.tif", names), ("$(input)//**.tif", names), ("raw/**/**/*.tif", None),
            ("raw/x/y/**", ["z/c.d"]), ("r*/x/y/**/c*", ["raw/x/y/z/c.d"]),
            ("raw/**/z/*.tif", ["x/y/z/c.d"]), ("raw/x/b.tif", ["b"]), ("raw/x/*.tif", ["b"]),
        ]:
            with self.subTest(pattern):
                found = [row[0] for row in self.listing(f'"{pattern}"', "{r: $(relative)}")]
                self.assertEqual(found, expected or names)
        self.assertEqual(self.listing('"$(input)/**/*.tif"', "{r: $(relative), d: $(dir)}",
                                      "--set", "input=raw/x [1]"), [["e", "x [1]"]])

    def test_keys_over_files_and_listed_rows(self):
        self.make_inputs("ab", "in/deep")
        self.assertEqual(
            self.listing('{photo: {files: "in/**/*.npy"}, '
                         'row: [{k: 1, m: x}, {m: $(input), k: 3}]}',
                         "{a: $(photo), b: $(stem) $(dir) $(relative), c: $(row) $(k+1) $(m)}"),
            [[f"in/deep/{name}.npy", f"{name} deep deep/{name}", row]
             for name in "ab" for row in ("0 2 x", "1 4 raw")])
        self.assertEqual(
            self.listing('{p: {files: "in/*/*.npy"}, q: {files: [in/deep/b.npy]}}',
                         "{a: $(p_relative), b: $(q_stem)}"), [["deep/a", "b"], ["deep/b", "b"]])

    def test_an_older_job_keeps_its_own_name_relative(self):
        self.make_inputs("a")
        fill = "{fill: a, value: $(relative)}"
        for rest, expected in [(f"params: {{relative: 7}}\ntasks: [{fill}]", 7),
                               (f"tasks: [{{repeat: 3, index: relative, tasks: [{fill}]}}]", 2)]:
            self.write_job("for_each: in/*\ndata: {a: {type: i64, size: 1, save: a.npy}}\n" + rest,
                           kernels=False)
            self.run_job()
            self.assert_saved("a.npy", np.array([expected]))

    def test_a_tilde_is_the_home_unless_a_listed_file_has_it(self):
        inputs = self.make_inputs("a", "home/in/~")
        self.write_job("""
            params: {out: ~/results, more: none}
            for_each: ~/in/*/*.npy
            data:
              a: {load: $(item), save: $(out)/$(stem).npy}
              b: {load: ~/in/~/a.npy, save: $(more)/$(stem).npy}
              c: {load: $(item), save: $(relative).npy}
        """, "jobs/job.yaml", kernels=False)
        self.clweave("run", "jobs/job.yaml", "--set", "more=~/more", "--stats=~/stats.json",
                     env={**os.environ, "HOME": os.path.abspath("home")})
        for path in ("home/results/a.npy", "home/more/a.npy", "jobs/~/a.npy"):
            self.assert_saved(path, inputs["a"])
        self.assertEqual(sorted(os.listdir()), ["home", "jobs"])
        self.assertTrue(os.path.exists("home/stats.json"))

    def test_csv_as_spreadsheets_save_it(self):
        self.write_job(ROWS, kernels=False)
        lines = CLEAN.splitlines()
        for name, text in {
            "clean": CLEAN,
            "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").rstrip(),
            "old mac": CLEAN.replace("\n", "\r"),
            "semicolons": SEMICOLONS,
            "announced": "sep=;\n" + SEMICOLONS,
            "tabs": SEMICOLONS.replace(";", "\t").replace("\t c", "; c"),
            "quoted commas": CLEAN.replace("0.5", '"0,5"').replace("1.25", '"1,25"'),
            "title": "Sweep, of March,\nsigma,as agreed,\n,,\n" + CLEAN,
            "title and semicolons": "Sweep, of March, with, commas\n;;\n" + SEMICOLONS,
            "empty rows": "\n" + "\n,,\n\n".join(lines) + "\n,,\n",
            "margins": "".join(f",{line},,\n" for line in lines),
            "spaces": CLEAN.replace("label,", " label , ").replace(",0.5,", ", 0.5 ,"),
            "capitals": CLEAN.replace("label,sigma,time step", "LABEL,Sigma,Time Step,Row,SIGMA_"),
            "joined": "\n".join([*lines[:2], lines[0], *lines[2:]]),
            "notes": "\n".join([lines[0] + ",note,note", lines[1] + ',"two\nlines",1', *lines[2:]]),
        }.items():
            with self.subTest(name):
                Path("sets.csv").write_text(text, newline="")
                self.run_job()
                self.assertEqual(read_table("out.csv")[1:],
                                 [["0", "first", "0.5", "1.0"], ["1", 'é, "b"; c', "1.25", "20.0"],
                                  ["2", "last", "-3.0", "300.0"]])

    def test_a_cell_that_is_no_number_fails_its_own_item(self):
        self.write_job(ROWS, kernels=False)
        Path("sets.csv").write_text(SEMICOLONS.replace("-3", "n/a"))
        self.assert_items(self.run_job(status=1, says='"n/a" is not a number'), done=2, failed=1)

    def test_a_csv_in_doubt_is_refused_with_its_line(self):
        self.write_job(ROWS, kernels=False)
        for contents, words in [
            (CLEAN.replace("300", '"1,300"'), ["sets.csv:4:", "1,300", "thousands"]),
            (SEMICOLONS.replace("300", "1.300"), ["sets.csv:4:", "1.300", "thousands"]),
            (CLEAN.replace("0.5", "0,5"), ["sets.csv:2:", "4 cells"]),
            (CLEAN + "Total,,321\n", ["sets.csv:5:", 'no "sigma"']),
            (CLEAN.replace("last", '"last'), ["sets.csv:4:", "quote"]),
            (CLEAN.replace("time step", "sigma"), ["sets.csv:1:", "both"]),
            (CLEAN + "Total,-1.25,321\n", ["sets.csv:5:", "looks like the total"]),
            (CLEAN.replace("sigma", "width"), ['index "sigma"', "label, width, time_step"]),
            (CLEAN.splitlines()[0], "no row"), ("\n \n", "empty"),
            (CLEAN.encode("cp1252"), "UTF-8"), (CLEAN.encode("utf-16"), "UTF-8"),
            (b"PK\3\4....", "spreadsheet"), (b" " * (65 << 20), "limit is 64.0 MiB"),
        ]:
            with self.subTest(words):
                Path("sets.csv").write_bytes(
                    contents if isinstance(contents, bytes) else contents.encode())
                self.run_job(status=2, says=words)
        Path("sets.csv").write_text(CLEAN)
        self.write_job(ROWS.replace("out.csv", "sets.csv"), kernels=False)
        self.run_job(status=2, says="would be overwritten")
        self.assertEqual(Path("sets.csv").read_text(), CLEAN)


unittest.main()

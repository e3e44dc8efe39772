"""What the keys of a job mean, against NumPy."""
import os
import unittest
from pathlib import Path

import numpy as np

from harness import TWO_DEVICES, CommandTest, listed, step_ring, total


class Language(CommandTest):
    def test_arithmetic_and_numbers(self):
        cases = [
            ("i64", "$(7/2)", 3), ("i64", "$(-7/2)", -4), ("i64", "$(7/-2)", -4),
            ("i64", "$(-7%3)", 2), ("i64", "$(2+3*4-(1-n))", 23), ("i64", "$(100/n/5)", 2),
            ("i64", "$(min(n; 3)*max(-1; - 2))", -3), ("i64", "$(0x10+010)", 26),
            ("i64", "$(twice)$(n)", 2010), ("i64", "$(grid.x*100+grid.y*10+grid.z)", 321),
            ("i64", "$(9007199254740993+0)", 2**53 + 1), ("i64", "1e3", 1000),
            ("f64", "$(7.0/2)", 3.5), ("f64", "$(0.1+0.2)", 0.1 + 0.2), ("f64", "$(whole/4)", 0.5),
            ("f64", "$(-1.5%1)", 0.5), ("f64", "-.inf", -np.inf), ("f32", "0.1", 0.1),
            ("u64", "0xffffffffffffffff", 2**64 - 1), ("i8", "-128", -128), ("f16", "0.1", 0.1),
            ("f16", "65504", 65504), ("f16", "2049", 2048), ("f16", "-1e-7", -1e-7),
            ("f64", "$(sqrt(2))", 2 ** 0.5), ("i64", "$(pow(3; 39))", 3 ** 39),
            ("f64", "$(pow(2; -2))", 0.25), ("f64", "$(pow(n; 0.5))", 10 ** 0.5),
            ("i64", "$(floor(-2.5)*100+ceil(n/4.0)*10+round(2.5))", -267),
            ("i64", "$(round(7.6)/3)", 2), ("i64", "1$(n/2:03)$(whole:02)$(123:02)", 100502123),
        ]
        data = "".join(f"  c{i}: {{type: {kind}, size: [1], fill: {text}, save: {i}.npy}}\n"
                       for i, (kind, text, _) in enumerate(cases))
        self.write_job("params: {n: 10, twice: $(2*n), whole: $(0.5*4)}\n"
                       "data:\n  grid: {type: u8, size: [3, 2]}\n" + data, kernels=False)
        self.run_job()
        for i, (kind, text, expected) in enumerate(cases):
            with self.subTest(text):
                code = f"{kind[0]}{int(kind[1:]) // 8}"
                self.assert_saved(f"{i}.npy", np.array([expected], code))

    def test_a_remainder_that_is_dropped_on_the_way_to_a_float_is_warned_of_once(self):
        self.write_job("""
            params: {n: 7, half: $(n/2)}
            for_each: {sigma: [0.5, 1, 1.5, 2]}
            data:
              a: {type: f32, size: [$(n/2)], fill: $(1/(2*sigma*sigma)), save: out/$(sigma).npy}
              b: {type: f64, size: [$(ceil(n/4))], fill: $(half*1.5)}
              quiet: {like: a, channels: 3, fill: [$(8/2), $(floor(n/2)), $(1.0/n)]}
              whole: {type: i32, size: [1], fill: $(n/2)}
        """, kernels=False)
        lines = self.clweave("run", "job.yaml").stderr.splitlines()
        self.assertCountEqual([line.split(" gives")[0].split("):")[0]
                               for line in lines if "warning" in line],
                              ["job.yaml:5: warning: $(1/(2*sigma*sigma))",
                               "job.yaml:6: warning: $(half*1.5)",
                               "clweave: warning: in $(ceil(n/4)"])
        self.assert_saved("out/1.npy", np.zeros(3, "f4"))

    def test_paths_are_relative_to_whoever_gave_them_and_values_stay_text(self):
        self.write_job("""
            params: {own: a, given: b, derived: $(given)-too}
            data:
              a: &one {type: u8, size: [1], fill: 1, save: $(own)/$$.npy}
              b: {<<: *one, save: $(given).npy}
              c: {<<: *one, save: $(derived).npy}
              d: {<<: *one, save: d/$(given).npy}
        """, "jobs/job.yaml", kernels=False)
        name = "$(own): [é], #1 $$"
        self.run_job("--set", "given=x", "--set", f"given={name}", job="jobs/job.yaml")
        self.assertEqual({str(path) for path in Path().rglob("*.npy")},
                         {"jobs/a/$.npy", f"{name}.npy", f"{name}-too.npy", f"jobs/d/{name}.npy"})

    def test_scalars_take_the_declared_types(self):
        self.write_job("""
            data: {out: {type: i64, size: [8], save: out.npy}}
            tasks:
              - kernel: scalars
                range: [1]
                args: [out, -300, 0xff, {u64: 5000000000}, [0.25, 0, 0, 2], [1, -2, $(out.x)]]
        """)
        self.run_job()
        self.assert_saved("out.npy", np.array([-300, 255, 5000000000, 25, 200, 1, -2, 8]))

    def test_regions_split_over_two_devices(self):
        grid = np.arange(6 * 16, dtype="i4").reshape(6, 16) ** 2 % 101
        np.save("grid.npy", grid)
        np.save("line.npy", grid.ravel())
        self.write_job("""
            data:
              grid: {load: grid.npy, save: less.npy}
              turned: {like: grid, size: [$(grid.y), $(grid.x)], save: turned.npy}
              line: {load: line.npy}
              sums: {type: i32, size: [6], save: sums.npy}
              largest: {like: sums, size: [1], fill: 5, save: largest.npy}
            tasks:
              - kernel: transpose
                range: turned
                split: 2
                args: [{read: grid, at: [y, x]}, {write: turned, at: [x, y]}, $(grid.x), $(grid.y)]
              - kernel: subtract_row
                range: [16, 4]
                split: 2
                args: [{update: grid, at: [x, 3+y-1], reads: [[all, 1]]}, 16, 1]
              - kernel: sum_groups
                range: [48]
                local: [8]
                split: 3
                args:
                  - {read: line, at: [x*2]}
                  - {write: sums, at: [group.x*1]}
                  - {reduce: largest, op: max}
                  - {local: 8, type: i32}
              - {kernel: add, range: [0], args: [line, 1]}
        """)
        self.assertEqual(total(self.run_job(*TWO_DEVICES), "launches"), 7)
        self.assert_saved("turned.npy", grid.T)
        self.assert_saved("less.npy", np.vstack([grid[:2], grid[2:] - grid[1]]))
        self.assert_saved("sums.npy", grid.sum(1, "i4"))
        self.assert_saved("largest.npy", grid.sum(1, "i4").max(keepdims=True))

    def test_long_and_nested_loops_with_swaps(self):
        start = np.arange(13, dtype="u4")
        np.save("start.npy", start)
        self.write_job("""
            data:
              u: {load: start.npy, save: u.npy}
              v: {like: u}
              w: {like: u, fill: 0, save: w.npy}
            tasks:
              - repeat: 4001
                tasks:
                  - &step
                    kernel: step_ring
                    range: u
                    local: [4]
                    round_up: true
                    args: [&ring {read: u, at: [x], halo: [1], wrap: true},
                           {write: v, at: [x]}, 13, 1]
                  - swap: [u, v]
                  - swap: [v, w]
              - repeat: 3
                index: i
                tasks:
                  - repeat: $(i*700)
                    index: j
                    tasks:
                      - {<<: *step, args: [*ring, {write: v, at: [x]}, 13, $(i*j)]}
                      - swap: [u, v]
              - repeat: 1000000000001
                tasks: [{swap: [u, w]}]
        """)
        u, w = start, start * 0
        for _ in range(4001):
            u, w = step_ring(u, 1), u
        for i in range(3):
            for j in range(i * 700):
                u = step_ring(u, i * j)
        self.assertEqual(total(self.run_job("--devices", "cpu/2:0"), "launches"), 4001 + 2100)
        self.assert_saved("u.npy", w)
        self.assert_saved("w.npy", u)

    def test_copies_fills_and_devices(self):
        self.write_job("""
            data:
              a: {type: i32, size: [4, 3], channels: 2, fill: [1, 2]}
              b: {like: a, fill: 0, save: b.npy}
              n: {type: i32, size: [4], fill: 0, save: n.npy}
            tasks:
              - {fill: a, at: [1..3, all], value: 7}
              - {copy: a, to: b, at: [all, 0]}
              - {copy: a, to: b, at: [0..2, 1], to_at: [2..4, 2]}
              - {kernel: add, range: n, device: 1, args: [n, 1]}
              - {kernel: add, range: n, device: 1, split: off, args: [{update: n, at: [x]}, 2]}
        """)
        stats = self.run_job(*TWO_DEVICES)
        self.assertEqual([device["launches"] for device in stats["devices"]], [0, 2])
        expected = np.zeros((3, 4, 2), "i4")
        expected[0] = [[1, 2], [7, 7], [7, 7], [1, 2]]
        expected[2, 2:] = [[1, 2], [7, 7]]
        self.assert_saved("b.npy", expected)
        self.assert_saved("n.npy", np.full(4, 3, "i4"))

    def test_until_takes_its_limit_in_the_type_of_the_data(self):
        for kind, limit, above in [("f32", 0.1, 0.10000002), ("f16", 0.3, 0.3003)]:
            self.write_job(f"""
                params: {{value: {limit}}}
                data: {{a: {{type: {kind}, size: [1], fill: $(value)}}}}
                tasks: [{{repeat: 1, until: {{data: a, at_most: {limit}}}, tasks: []}}]
            """, kernels=False)
            self.assert_items(self.run_job(), done=1)
            self.assert_items(self.run_job("--set", f"value={above}", status=1), failed=1)

    def test_data_may_first_be_written_in_a_pass_that_is_not_rehearsed(self):
        until = "repeat: 9, until: {data: a, at_most: -3}"
        for tasks, expected in [
            (f"{{{until}, index: t, tasks: [{{fill: a, value: $(-t)}}, "
             "{repeat: $(t), tasks: [{fill: c, value: $(t)}]}]}", 3),
            ("{repeat: 9, until: {data: n, at_most: -3}, tasks: [{swap: [b, c]}, {swap: [a, b]}, "
             "{kernel: add, range: n, args: [n, -1]}, {copy: n, to: a}]}", -1),
            ("{repeat: 110000, index: t, tasks: [{fill: a, value: $(t)}]}, "
             "{repeat: 2, index: t, tasks: [{repeat: $(1-t), tasks: [{copy: a, to: c}]}]}", 109999),
        ]:
            with self.subTest(tasks):
                self.write_job("data: {n: {type: i32, size: [1], fill: 0}, a: {like: n}, "
                               f"b: {{like: n}}, c: {{like: n, save: c.npy}}}}\ntasks: [{tasks}]")
                self.run_job()
                self.assert_saved("c.npy", np.array([expected], "i4"))

    def test_until_stops_at_the_first_test_that_holds_and_otherwise_fails(self):
        self.write_job("""
            params: {most: 100, start: 1}
            data:
              a: {type: f32, size: [1], fill: $(start), save: a.npy}
              b: {like: a}
            tasks:
              - repeat: $(most)
                until: {data: a, at_most: 0.001, every: 3}
                tasks:
                  - {kernel: scale, range: a, args: [a, b, 0.5]}
                  - swap: [a, b]
        """)
        stats = self.run_job("--set", "most=11", status=1, says=["job.yaml:8:", "11 passes"])
        self.assert_items(stats, failed=1)
        stats = self.run_job("--set", "start=nan", status=1, says="NaN after 3 passes")
        self.assertEqual(total(stats, "launches"), 3)
        self.assertFalse(os.path.exists("a.npy"))
        self.assertEqual(total(self.run_job("--set", "most=12"), "launches"), 12)
        self.assertEqual(total(self.run_job(), "launches"), 12)
        self.assert_saved("a.npy", np.array([0.5 ** 12], "f4"))

    def test_three_channels_as_an_image_of_integers(self):
        pixels = np.arange(4 * 5 * 3, dtype="u1").reshape(4, 5, 3)
        np.save("in.npy", pixels)
        self.write_job("""
            data:
              a: {load: in.npy, channels: 3}
              b: {like: a, save: out.npy}
            tasks:
              - kernel: shift_image
                range: a
                args:
                  - {read: a, as: integer}
                  - {sampler: nearest, edge: zero, normalized: false}
                  - {write: b, at: [x, y], as: integer}
        """)
        self.run_job()
        self.assert_saved("out.npy", np.hstack([pixels[:, :1] * 0, pixels[:, :-1]]))

    def test_programs_with_options_includes_and_the_same_kernel(self):
        Path("lib").mkdir()
        Path("lib/step.h").write_text("#define STEP 10\n")
        Path("lib/first.cl").write_text('#include "step.h"\n'
                                        "kernel void put(global int *a) { *a += STEP * N; }\n")
        self.write_job("""
            params: {n: 4, kernel: first.put}
            programs:
              - {file: lib/first.cl, options: -DN=$(n)}
              - name: second
                source: "kernel void put(global int *a) { *a *= 2; } // $(kept) as $ it is"
            data: {a: {type: i32, size: [1], fill: 1, save: a.npy}}
            tasks:
              - {kernel: $(kernel), range: a, args: [a]}
              - {kernel: second.put, range: a, args: [a]}
        """, kernels=False)
        self.run_job()
        self.assert_saved("a.npy", np.array([82], "i4"))
        self.run_job("--set", "kernel=put", status=2, says=["job.yaml:9:", "PROGRAM.put"])
        self.assert_items(self.run_job("--resume"), skipped=1)
        Path("lib/step.h").write_text("#define STEP 20\n")
        self.assert_items(self.run_job("--resume"), done=1)
        self.assert_saved("a.npy", np.array([162], "i4"))

    def test_data_larger_than_the_budget_streams_through(self):
        values = np.arange(1 << 20, dtype="f4")
        np.save("a.npy", values)
        self.write_job("""
            data: {a: {load: a.npy}, b: {like: a, save: b.npy}}
            tasks: [{kernel: scale, range: a, args: [{read: a, at: [x]}, {write: b, at: [x]}, 2]}]
        """)
        stats = self.run_job("--memory-limit", "1M", *TWO_DEVICES)
        self.assertLessEqual(max(device["peak_bytes"] for device in stats["devices"]), 1 << 20)
        self.assertEqual(total(stats, "bytes_in"), values.nbytes)
        self.assert_saved("b.npy", 2 * values)

    def test_a_check_finding_and_a_task_that_cannot_fit_fail_the_run(self):
        self.write_job("""
            params: {size: 64}
            data:
              u: {type: u32, size: [$(size)], fill: 1}
              v: {like: u, save: out/v.npy}
            tasks:
              - kernel: step_ring
                name: no halo
                range: [8]
                args: [{read: u, at: [x]}, v, $(size), 0]
        """)
        self.run_job("--check", status=1, says=["job.yaml:7:", "no halo"])
        stats = self.run_job("--set", "size=1000000", "--memory-limit", "1M", "--no-infer",
                             *TWO_DEVICES, status=1, says=["job.yaml:7:", "no halo", "MiB"])
        self.assert_items(stats, failed=1)
        self.assertNotIn("out", listed("."))


unittest.main()

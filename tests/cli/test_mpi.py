"""Batches under mpirun."""
import json
import os
import unittest
from pathlib import Path

import numpy as np

from harness import SCALE_BATCH, SPIN_SWEEP, CommandTest, listed, spun, total

# Shared memory alone, so that the ranks need no network.
os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                  OMPI_MCA_pml="ob1", OMPI_MCA_btl="self,vader",
                  OMPI_MCA_odls_base_sigkill_timeout="0")
THREE_RANKS = (os.environ["MPIEXEC"], "-n", "3", "--oversubscribe", "--bind-to", "none")


class Mpi(CommandTest):
    def test_every_item_is_done_exactly_once_and_the_devices_are_shared_out(self):
        self.write_job(SPIN_SWEEP)
        arguments = ("--set", "count=300", "--set", "rounds=20000", "--devices", "cpu/4")
        stats = self.run_job(*arguments, "--trace", "trace.json", launcher=THREE_RANKS)
        self.assert_items(stats, done=300)
        self.assertEqual(total(stats, "launches"), 300)
        self.assertEqual([device["rank"] for device in stats["devices"]], [0, 0, 1, 2])
        saves = [[event["name"] for event in json.loads(Path(name).read_text())["traceEvents"]
                  if event.get("cat") == "file"]
                 for name in ("trace.json", "trace.1.json", "trace.2.json")]
        self.assertTrue(all(saves))
        self.assertCountEqual(sum(saves, []), [f"save out/{seed}.npy" for seed in range(300)])
        np.testing.assert_array_equal([np.load(f"out/{seed}.npy")[0] for seed in range(300)],
                                      spun(range(300), 20000))

    def test_a_bad_item_fails_alone_and_resume_skips_the_rest(self):
        self.make_inputs("abcdef")
        self.write_job(SCALE_BATCH)
        self.run_job("--shard", "0/3")
        Path("in/b.npy").write_text("torn")
        stats = self.run_job("--resume", launcher=THREE_RANKS, status=1, says="in/b.npy failed")
        self.assert_items(stats, done=3, skipped=2, failed=1)
        self.assertEqual([each["name"] for each in stats["failures"]], ["in/b.npy"])
        self.assertEqual(len(listed("out")), 5)

    def test_ranks_with_their_own_shards_must_say_that_they_work_alone(self):
        self.make_inputs("abcdef")
        self.write_job(SCALE_BATCH)
        launcher = (*THREE_RANKS, "sh", "-c", '"$@" --shard $OMPI_COMM_WORLD_RANK/3', "sh")
        self.clweave("run", "job.yaml", launcher=launcher, status=2, says="--no-mpi")
        done = self.clweave("run", "job.yaml", "--no-mpi", launcher=launcher)
        self.assertEqual(done.stderr.count("2 done"), 3)
        self.assertEqual(len(listed("out")), 6)

    def test_a_mistake_is_told_once(self):
        self.write_job("tsaks: []")
        done = self.clweave("run", "job.yaml", launcher=THREE_RANKS, status=2)
        self.assertEqual(done.stderr.count("job.yaml:2:"), 1)


unittest.main()

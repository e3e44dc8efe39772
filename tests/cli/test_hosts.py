"""A batch with a table under MPI on two hosts, which are network namespaces joined by one link.

Both ends of the link are inside them, so the machine's own network is not touched."""
import os
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

import numpy as np

from harness import COMMAND, CommandTest, listed, read_table, spun, total

ADDRESSES = ["192.0.2.1", "192.0.2.2"]
ITEMS = 120

JOB = f"""
    for_each: {{seed: 0..{ITEMS}}}
    data:
      state: {{type: u32, size: [1], fill: $(seed), save: out/$(seed).npy}}
      sum: {{like: state, across_items: sum, save: sum.npy}}
    tasks:
      - {{kernel: spin, range: state, args: [state, 20000]}}
      - {{copy: state, to: sum}}
    table: {{save: table.csv, columns: {{seed: $(seed), state: {{data: state}}}}}}
"""


class Hosts(CommandTest):
    def make_host(self, name):
        """Returns the start of a command that runs there."""
        holder = subprocess.Popen(["unshare", "--net", "--uts", "sh", "-c",
                                   f"hostname {name} && ip link set lo up && echo up && exec cat"],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(holder.communicate)
        if holder.stdout.readline() != "up\n":
            self.skipTest("namespaces cannot be made here")
        return ["nsenter", "--net", "--uts", "--target", str(holder.pid)]

    def setUp(self):
        super().setUp()
        if not all(map(shutil.which, ["unshare", "nsenter", "ip"])):
            self.skipTest("util-linux or iproute2 is missing")
        hosts = [self.make_host(name) for name in ("first", "second")]
        if subprocess.run([*hosts[0], "ip", "link", "add", "wire", "type", "veth", "peer", "name",
                           "wire", "netns", hosts[1][-1]]).returncode:
            self.skipTest("namespaces cannot be linked here")
        for host, address in zip(hosts, ADDRESSES):
            subprocess.run([*host, "sh", "-ec", f"ip address add {address}/24 dev wire; "
                            "ip link set wire up"], check=True)

        # It stands for ssh, and each rank says where it is and what its process is.
        Path("agent").write_text(f'#!/bin/sh\nshift\nexec {" ".join(hosts[1])} sh -c "$*"\n')
        os.chmod("agent", 0o755)
        self.launcher = [
            *hosts[0], os.environ["MPIEXEC"], "--allow-run-as-root", "--bind-to", "none",
            "--host", ",".join(ADDRESSES), "--mca", "plm_rsh_agent", os.path.abspath("agent"),
            "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--mca", "rtc", "^hwloc",
            "--mca", "odls_base_sigkill_timeout", "0",
            "sh", "-c", 'echo $$ > $(hostname).pid; exec "$@"', "sh"]
        self.write_job(JOB)

    def assert_complete(self):
        states = spun(range(ITEMS), 20000)
        self.assertEqual(read_table("table.csv"), [["seed", "state"]] + [
            [str(seed), str(state)] for seed, state in enumerate(states)])
        self.assert_saved("sum.npy", states.sum(keepdims=True, dtype=np.uint64))

    def test_both_hosts_fill_one_table(self):
        stats = self.run_job(launcher=self.launcher)
        self.assertLessEqual({"first.pid", "second.pid"}, set(os.listdir()))
        self.assert_items(stats, done=ITEMS)
        self.assertEqual(total(stats, "launches"), ITEMS)
        self.assertEqual({each["rank"] for each in stats["devices"] if each["launches"]}, {0, 1})
        self.assert_complete()

    def test_resume_finishes_after_a_rank_is_killed(self):
        # The second rank starts on item 1, and waits for a reader of that pipe until it is killed.
        os.mkdir("out")
        os.mkfifo("out/1.npy")
        with subprocess.Popen([*self.launcher, COMMAND, "run", "job.yaml"],
                              stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as batch:
            while batch.poll() is None and len(listed("out")) < ITEMS // 2:
                time.sleep(0.001)
            os.kill(int(Path("second.pid").read_text()), signal.SIGKILL)
        self.assertNotEqual(batch.returncode, 0)
        self.assertFalse(os.path.exists("sum.npy") or os.path.exists("table.csv"))
        os.remove("out/1.npy")
        items = self.run_job("--resume", launcher=self.launcher)["items"]
        self.assertTrue(items["skipped"] > 0 and items["done"] > 0, items)
        self.assert_complete()


unittest.main()

"""Starts the demo service, whose path is the argument, and talks to it as clients would."""
import signal
import socket
import subprocess
import sys
import unittest

SERVICE = sys.argv.pop()
PRIMES_BELOW = {0: 0, 2: 0, 3: 1, 100: 25, 7919: 999, 7920: 1000, 100000: 9592, 1000000: 78498}


class Service(unittest.TestCase):
    def setUp(self):
        self.process = self.enterContext(subprocess.Popen([SERVICE], stdout=subprocess.PIPE))
        self.addCleanup(self.process.kill)
        self.port = int(self.process.stdout.readline().split()[-1])

    def send(self, request):
        connection = self.enterContext(socket.create_connection(("127.0.0.1", self.port), 120))
        connection.sendall(request)
        return connection

    def answer(self, connection):
        with connection.makefile() as lines:
            return lines.readline()

    def test_clients_that_overlap_each_get_their_own_answer(self):
        slow = self.send(b"10")
        self.send(b"100000\n").close()
        clients = [(self.send(b"%d\r\n" % limit), count)
                   for limit, count in PRIMES_BELOW.items() for _ in range(3)]
        for connection, count in clients:
            self.assertEqual(self.answer(connection), f"{count}\n")
        slow.sendall(b"00\n")
        self.assertEqual(self.answer(slow), "168\n")

    def test_a_bad_request_gets_an_error(self):
        for request in [b"\n", b"ten\n", b"-1\n", b"1e3\n", b"100000001\n", b"0" * 31]:
            self.assertRegex(self.answer(self.send(request)), "^error: send a whole number")

    def test_a_signal_stops_it_after_the_requests_under_way(self):
        idle = self.send(b"")
        busy = self.send(b"1000000\n")
        # The loop reads sockets in turn, so by the second answer it has taken the request above.
        for _ in range(2):
            self.assertRegex(self.answer(self.send(b"?\n")), "^error")
        self.process.send_signal(signal.SIGTERM)
        self.assertEqual(self.answer(busy), "78498\n")
        self.assertEqual(self.answer(idle), "")
        self.assertEqual(self.process.wait(120), 0)


unittest.main()

"""An asyncio service on this machine that counts primes: send a limit on a line, and get a count.

The loop serves other clients while the devices work.
"""
import argparse
import asyncio
import contextlib

import numpy as np

import clweave as cw

SOURCE = """
kernel void count_primes(global uint *count, uint limit)
{
    uint number = get_global_id(0);
    bool is_prime = number >= 2 && number <= limit;
    for (uint divisor = 2; is_prime && divisor * divisor <= number; divisor++)
        is_prime = number % divisor != 0;
    if (is_prime)
        atomic_inc(count);
}
"""
LARGEST = 10**8


async def answer(k: cw.Program, line: bytes) -> str:
    if not line.strip().isdigit() or len(line) > 20 or int(line) > LARGEST:
        return f"send a whole number up to {LARGEST}"
    limit = int(line)
    count = cw.zeros(1, np.uint32)
    k.count_primes(count, limit, over=limit + 1, local=64, round_up=True)
    await count.ready()
    return str(count.item())


async def serve(port: int) -> None:
    k = cw.program(SOURCE)

    async def talk(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # A line that is too long for the reader is a ValueError.
        with contextlib.closing(writer), contextlib.suppress(ConnectionError, ValueError):
            async for line in reader:
                writer.write(f"{await answer(k, line)}\n".encode())
                await writer.drain()

    async with await asyncio.start_server(talk, "127.0.0.1", port) as server:
        print(f"Listening on port {server.sockets[0].getsockname()[1]}", flush=True)
        await server.serve_forever()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=0, help="by default, any that is free")
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(serve(parser.parse_args().port))


if __name__ == "__main__":
    main()

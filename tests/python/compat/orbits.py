"""Moves structs of particles with a recorded graph, whose step follows their speed."""
import numpy as np

import clweave as cw

SOURCE = """
typedef struct { float2 position; float2 velocity; int bounces; } particle;
typedef struct { float pull; float wall; } world;

kernel void kick(global particle *all, world w, float dt)
{
    global particle *p = &all[get_global_id(0)];
    p->velocity -= dt * w.pull * p->position;
}

kernel void drift(global particle *all, world w, float dt, global int *fastest)
{
    global particle *p = &all[get_global_id(0)];
    p->position += dt * p->velocity;
    p->bounces += fabs(p->position.x) > w.wall;
    atomic_max(fastest, as_int(length(p->velocity)));
}
"""

particle = np.dtype({"names": ["position", "velocity", "bounces"],
                     "formats": [(np.float32, 2), (np.float32, 2), np.int32], "itemsize": 24})
world = np.array((1.0, 5.0), dtype=[("pull", np.float32), ("wall", np.float32)])
start = np.zeros(64, particle)
start["position"][:, 0] = np.linspace(1, 2, 64)
start["velocity"][:, 1] = start["position"][:, 0]

with cw.Runtime(devices="cpu") as runtime:
    k = runtime.program(SOURCE)
    particles = runtime.array(start)
    fastest = runtime.zeros((), np.float32)

    with runtime.graph() as step:
        dt = step.value("dt", 0.01)
        fastest.fill(0)
        k.kick(cw.update(particles), world, dt, over=particles)
        k.drift(cw.update(particles), world, dt, cw.reduce(fastest.view(np.int32), "max"),
                over=particles)

    elapsed = 0.0
    step.run(dt=0)
    while elapsed < np.pi:
        length = min(0.02 / float(fastest), np.pi - elapsed)
        step(dt=length)
        elapsed += length

    # Half a turn later, each is opposite where it began.
    np.testing.assert_allclose(particles["position"], -start["position"], atol=0.03)
    assert not np.any(particles["bounces"])
    particles["bounces"][::2] = 1
    assert particles[0]["bounces"] == 1 and np.sum(particles["bounces"]) == 32
print("ok")

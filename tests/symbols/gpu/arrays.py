import cupy
from mpi4py import MPI

world = MPI.COMM_WORLD
peer = (world.rank + 1) % world.size
values = cupy.ones(1 << 20)
for step in range(20):
    values *= 2  # expect launch 20
    edge = cupy.asnumpy(values[:1024])  # expect cudaMemcpyAsync 20
    world.Sendrecv(edge, peer, recvbuf=edge.copy())  # expect MPI_Sendrecv 20
